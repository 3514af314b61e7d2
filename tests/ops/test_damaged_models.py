import pytest

from bot.config.settings import Settings
from bot.retraining import runs
from bot.server import doctor, watchdog
from inference.errors import InputError
from inference.models.registry import SHIPPED, Registry
from tests.support.bot_api import Person
from tests.support.chat import ADMIN
from tests.support.models import promote

SPOILERS = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "empty": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}


@pytest.fixture
def registry(data):
    return Registry(data / "models")


@pytest.fixture(params=SPOILERS)
def spoil(request):
    return SPOILERS[request.param]


def test_a_damaged_learnt_model_gives_way_to_the_one_that_it_replaced(registry, spoil, caplog):
    good, bad = promote(registry, b"the first"), promote(registry, b"the second")
    spoil(path := registry.learnt_path(bad))
    assert registry.live_version("photo") == good
    assert registry.damaged() == [path] and str(path) in caplog.text
    with pytest.raises(InputError, match=bad):
        registry.use(bad)
    registry.learnt_path(good).unlink()
    assert registry.live_path("photo") == registry.base_path("photo")
    registry.use(registry.base_version("photo"))
    assert registry.damaged() == []


def test_a_damaged_history_is_read_from_its_spare_or_else_set_aside(registry, data, spoil):
    version = promote(registry, b"learnt")
    spoil(path := data / "models/history.json")
    assert (registry.live_version("photo"), registry.damaged()) == (version, [path])
    spoil(data / "models/history.spare.json")
    assert registry.live_path("photo") == registry.base_path("photo")
    assert promote(registry, b"later") == registry.live_version("photo")
    assert registry.damaged() == []


def test_a_damaged_own_model_gives_way_to_the_learnt_or_the_shipped_one(registry, data, spoil):
    version = promote(registry, b"learnt")
    spoil(photo := data / "models/photo.safetensors")
    spoil(clip := data / "models/clip.safetensors")
    assert registry.live_paths() == (registry.learnt_path(version), SHIPPED / clip.name)
    assert registry.damaged() == [photo, clip] and not registry.needs_relearning()
    with pytest.raises(InputError, match="is damaged"):
        runs.retrain(Settings(data=data))


def test_the_doctor_names_damaged_files(data, capsys):
    (data / "models/history.json").write_text("{")
    (data / "paddyscan.db").write_bytes(b"damaged" * 1000)
    (data / "content").mkdir()
    (data / "content/ours.toml").write_text("[")
    assert not doctor.examine(Settings(data=data))
    failed = [line for line in capsys.readouterr().out.splitlines() if "FAILED" in line]
    for name, line in zip(("history.json", "paddyscan.db", "ours.toml"), failed, strict=True):
        assert name in line


async def test_admins_are_told_which_file_is_damaged(serve, api, data, monkeypatch):
    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.05)
    async with serve():
        (data / "models/history.json").write_text("{")
        assert str(data / "models/history.json") in (await Person(api, ADMIN).reads()).text
