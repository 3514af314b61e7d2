import pytest

from inference.data.choices import Choices
from inference.data.listing import Listing
from inference.data.reading import read
from tests.support import sets


@pytest.fixture
def reading(tmp_path):
    """Writes a set and reads it."""

    def run(*photos, files=None, **choices):
        folder = sets.write(tmp_path / "set", *photos, files=files)
        return read(Listing(folder, confined=False), Choices(**choices))

    return run
