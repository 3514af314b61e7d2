"""Runs paddyscan as users do, and times it."""

import asyncio
import io
import os
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil

from benchmarks.telegram_stand_in import TOKEN, TelegramStandIn

PADDYSCAN = (sys.executable, "-m", "bot")


@dataclass(frozen=True)
class Server:
    telegram: TelegramStandIn
    http: aiohttp.ClientSession
    process: psutil.Process

    async def post(self, file: bytes, refused: bool = False) -> None:
        async with self.http.post("/api/scans", data={"file": io.BytesIO(file)}) as response:
            answer = await response.read()
        assert response.status == (422 if refused else 200), answer

    def megabytes(self) -> float:
        """Of the server and its scanning processes, with shared pages counted once."""
        total = 0
        for process in (self.process, *self.process.children()):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 10**6


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@asynccontextmanager
async def serving(data: Path) -> AsyncIterator[Server]:
    async with TelegramStandIn() as telegram:
        log = data.with_suffix(".log")
        env = environment(data, port="0", telegram_token=TOKEN, telegram_api=telegram.url)
        with log.open("w") as file:
            process = await asyncio.create_subprocess_exec(
                *PADDYSCAN, "serve", cwd=data.parent, env=env, stderr=file
            )
        try:
            while not (address := log.read_text().partition("Ready at ")[2].split()):
                if process.returncode is not None:
                    raise SystemExit(log.read_text())
                await asyncio.sleep(0.1)
            async with aiohttp.ClientSession(address[0]) as http:
                yield Server(telegram, http, psutil.Process(process.pid))
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()


def environment(data: Path, **settings: str) -> dict[str, str]:
    ours = {f"PADDYSCAN_{x.upper()}": y for x, y in (settings | {"data": str(data)}).items()}
    return {x: y for x, y in os.environ.items() if not x.startswith("PADDYSCAN_")} | ours


def command(data: Path, *arguments: object) -> Cost:
    """With its start-up."""
    start, line = time.perf_counter(), [*PADDYSCAN, *map(str, arguments)]
    peak = 0
    with psutil.Popen(
        line, stdout=subprocess.DEVNULL, cwd=data.parent, env=environment(data)
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return Cost(time.perf_counter() - start, peak / 10**6)


async def median_time(work: Callable[[], Awaitable[object]], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        await work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(what: str, ours: float, against: str, baseline: float, unit: str = "s") -> None:
    figures = f"{ours:.4g} {unit} | {against} | {baseline:.4g} {unit} | {ours / baseline:.2f}"
    print(f"| {what} | {figures} |", flush=True)
