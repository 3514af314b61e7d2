import asyncio
import shutil
import socket
from contextlib import suppress

import aiohttp
import pytest

from bot.config.settings import Settings
from bot.jobs.executors.pair import Executors
from inference.models.registry import Registry
from tests.support import toys
from tests.support.bot_api import TOKEN, Person
from tests.support.processes import query

PROGRAM = shutil.which("valkey-server") or shutil.which("redis-server")
PASSWORD = "brokers-own-password"
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs redis-server or valkey-server")


class Redis:
    """It saves nothing, so a restart loses all that it held."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"valkey://:{PASSWORD}@127.0.0.1:{self._port}/0"

    async def start(self):
        options = f"--bind 127.0.0.1 --port {self._port} --requirepass {PASSWORD} --save".split()
        self._process = await asyncio.create_subprocess_exec(
            PROGRAM, *options, "", stdout=asyncio.subprocess.PIPE
        )
        await self._process.stdout.readuntil(b"Ready to accept")

    async def kill(self):
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()


@pytest.fixture
async def redis():
    await (redis := Redis()).start()
    yield redis
    await redis.kill()


async def test_workers_scan_with_the_servers_models_and_no_death_loses_a_job(
    serve, api, rina, redis, launch, data, tmp_path
):
    executors = Executors.of(Settings(data=data, broker=redis.url))
    clip = toys.pan(tmp_path / "row.mp4", ("brown_spot", "healthy") * 15).read_bytes()
    async with (
        serve(executors, broker=redis.url) as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as http,
    ):
        assert (await http.get("/healthz")).status == 503
        first = await launch("worker", broker=redis.url, data=tmp_path / "elsewhere")
        card = await rina.shows(toys.photo("brown_spot"))
        assert card.text.startswith("Brown spot") and card.method == "sendPhoto"
        live = Registry(data / "models").live_version("photo")
        assert query(data, "SELECT model FROM scans") == [(live,)]
        assert "This is a PDF" in (await rina.shows(b"%PDF-1.4", "document")).text

        await api.until(lambda: executors.ready)
        assert (await http.get("/healthz")).status == 200
        rina.upload(clip, "video")
        await api.until(lambda: executors.clips.progress(3) is not None)
        await first.kill()
        second = await launch("worker", broker=redis.url, data=tmp_path / "elsewhere")
        await api.until(lambda: any(x.method == "sendVideo" for x in api.sent))

        # A new model goes live, and the broker dies with orders in it.
        weights = bytearray((data / "models/photo.safetensors").read_bytes())
        weights[-1] ^= 1
        (data / "models/photo.safetensors").write_bytes(weights)
        people = [Person(api, number) for number in range(200, 212)]
        for person in people:
            person.upload(toys.photo("sheath_blight"))
        await api.until(
            lambda: any(map(executors.photos.progress, range(4, 16))) or people[0].unread()
        )
        await redis.kill()
        await redis.start()
        for person in people:
            assert (await person.reads()).text.startswith("Sheath blight")
        assert await second.stop() == 0
    await executors.stop()
    promoted = Registry(data / "models").live_version("photo")
    counts = dict(query(data, "SELECT model, count(*) FROM scans WHERE kind = 'photo' GROUP BY 1"))
    assert counts == {live: 1, promoted: 12}
    assert sum(x.method == "sendVideo" for x in api.sent) == 1
    assert PASSWORD not in first.log + second.log


async def test_the_doctor_names_what_is_wrong(paddyscan, api, redis, toy_data):
    settings = {"data": toy_data, "telegram_api": api.url, "telegram_token": TOKEN}
    well = await asyncio.to_thread(paddyscan, "doctor", **settings)
    assert [line.split()[:2] for line in well.stdout.splitlines()] == [
        [name, "ok"] for name in ("token", "device", "weights", "disk", "content", "broker")
    ]
    settings |= {"telegram_token": "1:mistyped", "broker": redis.url}
    ill = (await asyncio.to_thread(paddyscan, "doctor", expect=1, **settings)).stdout
    assert "does not accept PADDYSCAN_TELEGRAM_TOKEN" in ill and "mistyped" not in ill
    assert "no `paddyscan worker` is connected" in ill
