import pytest

from bot.content import loader


@pytest.fixture
def override(monkeypatch, tmp_path):
    """Makes an operator's text the live content."""

    def use(text):
        monkeypatch.setattr(loader, "_live", loader.read_content({tmp_path / "ours.toml": text}))

    return use
