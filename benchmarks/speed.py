"""Times scans through each interface against baselines in the same run.

    python -m benchmarks.speed DATA

DATA is a folder of boxed photos, as for `paddyscan evaluate`. Inputs come from its `test` split.
"""

import asyncio
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import aiohttp

from benchmarks import baselines
from benchmarks.telegram_stand_in import TOKEN, TelegramStandIn
from bot.lanes import Lanes
from bot.server import running
from bot.settings import Settings
from inference.evaluation.filming import Take, film
from inference.media.photos import read_photo
from inference.training.dataset import Sample, read_dataset

FOLDER_SIZE = 200


def row(what: str, seconds: float, against: str, baseline: float) -> None:
    print(
        f"| {what} | {seconds:.3f} s | {against} | {baseline:.3f} s | {seconds / baseline:.2f} |",
        flush=True,
    )


async def median_time(work: Callable[[], Awaitable[object]], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        await work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def enlarged(sample: Sample, size: tuple[int, int], file_format: str = "JPEG") -> bytes:
    options = (
        {"enc_params": {"preset": "ultrafast"}, "quality": 60}
        if file_format == "HEIF"
        else {"quality": 90}
    )
    read_photo(sample.path).image.resize(size).save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


async def through_the_server(boxed: list[Sample], clip: Path, data: Path, resnet: float) -> None:
    async with TelegramStandIn() as telegram:
        given = {"data": data, "port": 0, "telegram_token": TOKEN, "telegram_api": telegram.url}
        lanes = Lanes(settings := Settings.model_validate(given))
        await lanes.start()
        async with (
            running(settings, lanes, 1) as server,
            aiohttp.ClientSession(f"http://127.0.0.1:{server.port}", raise_for_status=True) as http,
        ):

            async def post(file: bytes) -> None:
                await (await http.post("/api/scans", data={"file": io.BytesIO(file)})).read()

            photo, film_bytes = enlarged(boxed[0], (1280, 960)), clip.read_bytes()
            usual = await median_time(lambda: post(photo), 15)
            row("1280 px photo, HTTP", usual, "ResNet-50 forward pass", resnet)
            row(
                "the same, Telegram",
                await median_time(lambda: telegram.ask(photo), 15),
                "HTTP",
                usual,
            )
            for name, size, file_format in (
                ("12 MP JPEG", (4000, 3000), "JPEG"),
                ("50 MP JPEG", (8160, 6120), "JPEG"),
                ("12 MP HEIC", (4000, 3000), "HEIF"),
            ):
                large = enlarged(boxed[0], size, file_format)
                row(
                    f"{name}, HTTP",
                    await median_time(partial(post, large), 5),
                    "1280 px photo",
                    usual,
                )

            transcode = baselines.transcode_seconds(clip, data / "transcoded.mp4")
            over_http = await median_time(lambda: post(film_bytes), 1)
            row("15 s of 1080p, HTTP", over_http, "transcode", transcode)
            row(
                "the same, Telegram",
                await median_time(lambda: telegram.ask(film_bytes), 1),
                "HTTP",
                over_http,
            )
            scanning = asyncio.create_task(median_time(lambda: post(film_bytes), 1))
            await asyncio.sleep(1)
            row(
                "photo during a clip",
                await median_time(lambda: post(photo), 9),
                "ResNet-50 forward pass",
                resnet,
            )
            await scanning
            row(
                "15 s of 1080p, CLI at full size",
                command_seconds(data, clip, "--out", data / "out"),
                "transcode",
                transcode,
            )
        lanes.stop()


def command_seconds(data: Path, *arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "bot", "scan", *map(str, arguments)]
    subprocess.run(
        command,
        check=True,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"PADDYSCAN_DATA": str(data)},
    )
    return time.perf_counter() - start


def main(dataset: Path) -> None:
    boxed = [x for x in read_dataset(dataset) if x.split == "test" and x.boxes]
    with tempfile.TemporaryDirectory() as temporary:
        data = Path(temporary)
        clip = film(boxed[::37][:8], Take(1, seconds=15, size=(1920, 1080)), data / "film").path
        (data / "folder").mkdir()
        for number, sample in enumerate(boxed[:FOLDER_SIZE]):
            (data / f"folder/{number}.jpg").write_bytes(enlarged(sample, (1280, 960)))
        resnet = baselines.resnet_seconds()
        print("| what | time | baseline | its time | ratio |\n| --- | --- | --- | --- | --- |")
        asyncio.run(through_the_server(boxed, clip, data, resnet))
        each = command_seconds(data, data / "folder") / len(boxed[:FOLDER_SIZE])
        row(
            f"each of {FOLDER_SIZE} photos, CLI, with start-up",
            each,
            "ResNet-50 forward pass",
            resnet,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
