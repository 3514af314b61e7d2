import asyncio
import os
import shutil
import signal
import sys

import aiohttp

from tests.support import toys
from tests.support.bot_api import TOKEN, Person, failure


async def test_the_real_command_survives_sigkill_and_drains_on_sigterm(api, toy_data, tmp_path):
    shutil.copytree(toy_data / "models", tmp_path / "models")
    settings = {
        "DATA": str(tmp_path),
        "TELEGRAM_TOKEN": TOKEN,
        "TELEGRAM_API": api.url,
        "PORT": "0",
    }
    logs = []

    async def start():
        env = os.environ | {f"PADDYSCAN_{name}": value for name, value in settings.items()}
        return await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "bot",
            "serve",
            cwd=tmp_path,
            env=env,
            stderr=asyncio.subprocess.PIPE,
        )

    people = [Person(api, number) for number in range(101, 105)]
    for person in people[:3]:
        person.upload(toys.photo("brown_spot"))
    api.faults["download"].append(failure(502, "Bad Gateway"))
    first = await start()
    await api.until(lambda: not api.updates)
    first.kill()
    # The pipe closes only when the scanning processes have gone too.
    logs.append(await asyncio.wait_for(first.stderr.read(), 30))
    assert api.sent == []

    second = await start()
    try:
        while b"Ready at" not in logs[-1]:
            logs.append(await asyncio.wait_for(second.stderr.readline(), 90))
            assert logs[-1], b"".join(logs)
        async with aiohttp.ClientSession(logs[-1].split()[-1].decode()) as http:
            assert (await http.get("/healthz")).status == 200
        people[3].upload(toys.photo("brown_spot"))
        await api.until(lambda: not api.updates)
    finally:
        second.send_signal(signal.SIGTERM)
        logs.append(await second.stderr.read())
    assert await second.wait() == 0
    assert sorted(x.chat for x in api.sent if x.text.startswith("Brown spot")) == [
        101,
        102,
        103,
        104,
    ]
    assert b"Traceback" not in logs[-1]
    stored = [path.read_bytes() for path in tmp_path.glob("paddyscan.db*")]
    assert not any(TOKEN.split(":")[1].encode() in content for content in logs + stored)
