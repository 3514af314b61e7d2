import pytest

from bot.content.language import use_translations
from bot.content.loader import content, use_content


@pytest.fixture
def folder(tmp_path):
    """An operator's content folder. Whatever goes live from it is undone afterwards."""
    shipped = content()
    (folder := tmp_path / "content").mkdir()
    yield folder
    use_content(shipped)
    use_translations({})
