"""The real command in the background, and a look into its database."""

import asyncio
import os
import signal
import sqlite3
import sys
from contextlib import closing, suppress


class Process:
    @classmethod
    async def start(cls, folder, *arguments, **settings):
        self = cls()
        named = {f"PADDYSCAN_{k.upper()}": str(v) for k, v in ({"port": 0} | settings).items()}
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", *map(str, arguments)),
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)} | named,
            stderr=asyncio.subprocess.PIPE,
        )
        self.lines = []
        self._reading = asyncio.create_task(self._read())
        return self

    @property
    def log(self):
        return "".join(self.lines)

    async def logs(self, words, times=1):
        async with asyncio.timeout(120):
            while len(found := [line for line in self.lines if words in line]) < times:
                assert not self._reading.done(), self.log
                await asyncio.sleep(0.02)
        return found[-1]

    async def kill(self):
        return await self.stop(signal.SIGKILL)

    async def stop(self, how=signal.SIGTERM):
        with suppress(ProcessLookupError):
            self._process.send_signal(how)
        # The pipe closes only when the scanning processes have gone too.
        await asyncio.wait_for(self._reading, 60)
        return await self._process.wait()

    async def _read(self):
        async for line in self._process.stderr:
            self.lines.append(line.decode())


def query(data, sql):
    with closing(sqlite3.connect(data / "paddyscan.db")) as db:
        return db.execute(sql).fetchall()
