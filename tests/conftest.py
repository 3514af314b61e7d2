import os
import subprocess
import sys
from contextlib import asynccontextmanager, closing

import aiohttp
import hypothesis
import pytest
from huggingface_hub.constants import HF_HOME

from bot.chat.turn import Desk
from bot.lanes import Lanes
from bot.server import running
from bot.settings import Settings
from storage.database import connect
from storage.media import Media
from tests.support import toys
from tests.support.bot_api import TOKEN, BotApi, Person
from tests.support.chat import ADMIN, Chatter

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[
        hypothesis.HealthCheck.function_scoped_fixture,
        hypothesis.HealthCheck.too_slow,
    ],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_real_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PADDYSCAN_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def paddyscan(tmp_path_factory):
    """Runs the command, away from any real `.env` file or data folder."""
    home = tmp_path_factory.mktemp("home")
    # A cache of its own, so that every run really exports the backbone and trains.
    caches = {"XDG_CACHE_HOME": str(home / "cache"), "HF_HOME": HF_HOME}

    def run(*arguments, expect=0, **settings):
        named = {f"PADDYSCAN_{k.upper()}": str(v) for k, v in ({"data": home} | settings).items()}
        command = [sys.executable, "-m", "bot", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=home, env=os.environ | caches | named, capture_output=True, text=True
        )
        assert done.returncode == expect, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy_dataset(tmp_path_factory):
    return toys.write_dataset(tmp_path_factory.mktemp("dataset"))


@pytest.fixture(scope="session")
def toy_data(paddyscan, toy_dataset, tmp_path_factory):
    """A data folder whose models the real commands trained on drawn leaves."""
    data = tmp_path_factory.mktemp("toy")
    for kind, steps in (("photo", 120), ("clip", 300)):
        out = data / "models" / f"{kind}.safetensors"
        paddyscan("train", kind, toy_dataset, "--side", 112, "--steps", steps, "--out", out)
    return data


@pytest.fixture(scope="session")
async def lanes(toy_data):
    lanes = Lanes(Settings(data=toy_data))
    await lanes.start()
    yield lanes
    lanes.stop()


@pytest.fixture
async def api():
    api = await BotApi().start()
    yield api
    await api.stop()
    assert api.violations == []


@pytest.fixture
def serve(api, lanes, tmp_path):
    @asynccontextmanager
    async def start(**changes):
        given = {"telegram_token": TOKEN, "telegram_api": api.url, "admins": [ADMIN], "port": 0}
        async with running(Settings(data=tmp_path / "data", **given | changes), lanes, 1) as server:
            yield server

    return start


@pytest.fixture
async def server(serve):
    async with serve() as server:
        yield server


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as session:
        yield session


@pytest.fixture
def rina(api):
    return Person(api, 101, name="Rina")


@pytest.fixture
def desk(tmp_path):
    settings = Settings(data=tmp_path, telegram_token=TOKEN, admins=[ADMIN])
    with closing(connect(settings.database)) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Desk(db, Media(tmp_path), settings)


@pytest.fixture
def farmer(desk):
    return Chatter(desk, 101)


@pytest.fixture
def admin(desk):
    return Chatter(desk, ADMIN)
