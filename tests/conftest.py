import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager, closing
from pathlib import Path

import aiohttp
import hypothesis
import pytest
from filelock import FileLock
from huggingface_hub.constants import HF_HOME

from bot.config.settings import Settings
from bot.jobs.executors.pair import Executors
from bot.server.lifecycle import running
from tests.support import toys
from tests.support.bot_api import TOKEN, BotApi, Person
from tests.support.chat import ADMIN, Chatter, new_context
from tests.support.processes import Process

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


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="How often test_kills.py kills.")


def pytest_configure(config):
    """A cache of the run's own, so that every run really exports the backbone and trains.

    TEST_CACHE names a folder that keeps it between runs.
    """
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory()
        config.add_cleanup(cache.cleanup)
        os.environ.update(XDG_CACHE_HOME=os.environ.get("TEST_CACHE", cache.name), HF_HOME=HF_HOME)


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

    def run(*arguments, expect=0, **settings):
        named = {f"PADDYSCAN_{k.upper()}": str(v) for k, v in ({"data": home} | settings).items()}
        command = [sys.executable, "-m", "bot", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=home, env=os.environ | named, capture_output=True, text=True
        )
        assert done.returncode == expect, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy_dataset(tmp_path_factory):
    return toys.write_dataset(tmp_path_factory.mktemp("dataset"))


@pytest.fixture(scope="session")
def toy_data(paddyscan, toy_dataset):
    """A data folder whose models the real commands trained on drawn leaves, once for all."""
    data = Path(os.environ["XDG_CACHE_HOME"], "toy")
    recipes = {"photo": ("--recipe", "frozen", "--steps", 120), "clip": ("--steps", 300)}
    with FileLock(data.with_suffix(".lock")):
        for kind, options in recipes.items():
            if not (out := data / "models" / f"{kind}.safetensors").exists():
                paddyscan(
                    "train", kind, toy_dataset, "--side", 112, *options, "--out", out, data=data
                )
    return data


@pytest.fixture(scope="session")
async def executors(toy_data):
    executors = Executors.of(Settings(data=toy_data))
    await executors.start()
    yield executors
    await executors.stop()


@pytest.fixture
async def api():
    api = await BotApi().start()
    yield api
    await api.stop()
    assert api.violations == []


@pytest.fixture
def serve(api, executors, tmp_path):
    @asynccontextmanager
    async def start(executors=executors, **changes):
        given = {"telegram_token": TOKEN, "telegram_api": api.url, "admins": [ADMIN], "port": 0}
        async with running(
            Settings(**{"data": tmp_path / "data"} | given | changes), executors, 1
        ) as server:
            yield server

    return start


@pytest.fixture
def data(toy_data, tmp_path):
    """A data folder that has the toy models and nothing else."""
    shutil.copytree(toy_data / "models", tmp_path / "data/models")
    return tmp_path / "data"


@pytest.fixture
async def launch(tmp_path):
    """Starts the real command in the background."""
    started = []

    async def start(*arguments, **settings):
        started.append(await Process.start(tmp_path, *arguments, **settings))
        return started[-1]

    yield start
    for process in started:
        await process.kill()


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
def context(tmp_path):
    context = new_context(tmp_path)
    with closing(context.db):
        yield context


@pytest.fixture
def farmer(context):
    return Chatter(context, 101)


@pytest.fixture
def admin(context):
    return Chatter(context, ADMIN)
