"""Times each feature through each interface, against baselines in the same run.

    python -m benchmarks.speed DATA [photos clips long-clips folders reports retraining]

DATA is a folder of boxed photos, as for `paddyscan evaluate`. Inputs come from its `test` split.
"""

import asyncio
import csv
import statistics
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import baselines, inputs
from benchmarks.crowd import crowd
from benchmarks.harness import command, median_time, row, serving
from inference.data.dataset import Sample, read_dataset
from storage import DATABASE

RESNET = "ResNet-50 pass"
FULL_HD = (1920, 1080)
Samples = Sequence[Sample]


async def photos(samples: Samples, folder: Path) -> None:
    resnet, photo = baselines.resnet_seconds(), inputs.photo(samples[0])
    async with serving(folder / "data") as server:
        usual = await median_time(partial(server.post, photo), 25)
        row("1280 px photo, HTTP", usual, RESNET, resnet)
        by_bot = await median_time(partial(server.telegram.show, photo), 25)
        row("1280 px photo, Telegram", by_bot, "HTTP", usual)
        for name, size, file_format in (
            ("0.3 MP JPEG", (640, 480), "JPEG"),
            ("12 MP JPEG", (4000, 3000), "JPEG"),
            ("50 MP JPEG", (8160, 6120), "JPEG"),
            ("12 MP HEIC", (4000, 3000), "HEIF"),
        ):
            post = partial(server.post, inputs.photo(samples[0], size, file_format))
            row(f"{name}, HTTP", await median_time(post, 7), "1280 px photo", usual)
        huge = inputs.photo(samples[0], (15_000, 15_000))
        refusal = await median_time(partial(server.post, huge, refused=True), 7)
        row("refusing a 225 MP JPEG, HTTP", refusal, "1280 px photo", usual)
        album = await median_time(partial(server.telegram.show, *map(inputs.photo, samples[:5])), 3)
        row("album of 5, Telegram", album, "one photo", by_bot)
    (folder / "a.jpg").write_bytes(photo)
    alone = command(folder / "data", "scan", folder / "a.jpg").seconds
    row("1280 px photo, CLI", alone, "importing torch", baselines.import_seconds())


async def clips(samples: Samples, folder: Path) -> None:
    resnet, photo, data = baselines.resnet_seconds(), inputs.photo(samples[0]), folder / "data"
    usual = inputs.clip(folder / "usual.mp4", samples, FULL_HD, 15, 0.3)
    others = {
        "15 s of 1080p, grainy": inputs.clip(
            folder / "grainy.mp4", samples, FULL_HD, 15, 0.3, grainy=True
        ),
        "15 s of 1080p, still": inputs.clip(folder / "still.mp4", samples, FULL_HD, 15, 0),
        "15 s of 1080p, fast": inputs.clip(folder / "fast.mp4", samples, FULL_HD, 15, 1.2),
        "3 s of 480p": inputs.clip(folder / "small.mp4", samples, (854, 480), 3, 0.3),
    }
    transcode = statistics.median(
        baselines.transcode_seconds(usual, folder / "copy.mp4") for _ in range(3)
    )
    async with serving(data) as server:
        post = partial(server.post, usual.read_bytes())
        over_http = await median_time(post, 3)
        row("15 s of 1080p, HTTP", over_http, "transcode", transcode)
        by_bot = await median_time(partial(server.telegram.show, usual.read_bytes()), 1)
        row("15 s of 1080p, Telegram", by_bot, "HTTP", over_http)
        scanning = asyncio.create_task(post())
        await asyncio.sleep(1)
        row("photo during it", await median_time(partial(server.post, photo), 15), RESNET, resnet)
        await scanning
        for name, path in others.items():
            ours = await median_time(partial(server.post, path.read_bytes()), 1)
            theirs = baselines.transcode_seconds(path, folder / "copy.mp4")
            row(f"{name}, HTTP", ours, "transcode", theirs)
    full = command(data, "scan", usual, "--out", folder / "out").seconds
    row("15 s of 1080p, CLI at full size", full, "transcode", transcode)
    every = command(data, "scan", usual, "--every", 0).seconds
    row("15 s of 1080p, HTTP", over_http, "CLI on every frame", every)


async def long_clips(samples: Samples, folder: Path) -> None:
    short, long = (
        command(
            folder / "data",
            "scan",
            inputs.clip(folder / f"{x}.mp4", samples, (1280, 720), x, 0.3),
            *("--out", folder / "out"),
        )
        for x in (6, 60)
    )
    row("60 s of 720p, CLI", long.seconds, "6 s", short.seconds)
    row("its peak memory", long.megabytes, "6 s", short.megabytes, "MB")
    path = inputs.clip(folder / "4k.mp4", samples, (3840, 2160), 3, 0.3, "libx265", repeats=20)
    async with serving(folder / "data") as server:
        ours = await median_time(partial(server.post, path.read_bytes()), 1)
    row("60 s of 4K HEVC, HTTP", ours, "decoding it", baselines.decode_seconds(path))


async def folders(samples: Samples, folder: Path) -> None:
    costs = []
    for count in (50, 500):
        (files := folder / str(count)).mkdir()
        for number in range(count):
            (files / f"{number}.jpg").write_bytes(inputs.photo(samples[number % len(samples)]))
        costs.append(command(folder / "data", "scan", files))
    few, many = costs
    row("each of 500 photos, CLI", many.seconds / 500, RESNET, baselines.resnet_seconds())
    row("all 500", many.seconds, "50", few.seconds)
    row("their peak memory", many.megabytes, "50", few.megabytes, "MB")


async def reports(samples: Samples, folder: Path) -> None:
    """One farmer has 40 of the scans, and the others have 50 each."""
    times: dict[str, list[float]] = {"/report": [], "/history": [], "a tap": []}
    async with serving(folder / "data") as server:
        for sample in samples[:40]:
            await server.telegram.show(inputs.photo(sample))
        for scans in (1000, 1_000_000):
            await asyncio.to_thread(crowd, folder / "data" / DATABASE, scans)
            for name in ("/report", "/history"):
                times[name].append(await median_time(partial(server.telegram.say, name), 15))
            await asyncio.sleep(1)  # Or the taps would wait on the limit of 30 messages a second.
            taps = (f"pick:{case}:hispa" for case in range(1 + 20 * (scans > 1000), 41))
            each = [
                await median_time(partial(server.telegram.tap, next(taps)), 1) for _ in range(15)
            ]
            times["a tap"].append(statistics.median(each))
    for name, (few, many) in times.items():
        row(f"{name} with 1,000,000 scans, Telegram", many, "with 1,000", few)


async def retraining(samples: Samples, folder: Path) -> None:
    with (folder / "photos.csv").open("w", newline="") as file:
        rows = ((sample.path.absolute(), sample.label) for sample in samples[:1000])
        csv.writer(file).writerows([("file", "label"), *rows])
    command(data := folder / "data", "import", folder)
    async with serving(data) as server:
        post = partial(server.post, inputs.photo(samples[0]))
        usual, meanwhile = await median_time(post, 15), []
        running = asyncio.create_task(asyncio.to_thread(command, data, "retrain"))
        while not (await asyncio.wait([running], timeout=2))[0]:
            meanwhile.append(await median_time(post, 1))
    row("retraining on 1,000 cases", running.result().seconds, "ten minutes", 600)
    row("photo during it", statistics.median(meanwhile), "before", usual)


def main(dataset: Path, wanted: Sequence[str]) -> None:
    everything = read_dataset(dataset)
    boxed = [sample for sample in everything if sample.split == "test" and sample.boxes]
    mixed = [boxed[37 * number % len(boxed)] for number in range(len(boxed))]
    val = [sample for sample in everything if sample.split == "val"]
    print("| what | ours | baseline | its | ratio |\n| --- | --- | --- | --- | --- |")
    for part in (photos, clips, long_clips, folders, reports, retraining):
        if not wanted or part.__name__.replace("_", "-") in wanted:
            with tempfile.TemporaryDirectory() as folder:
                asyncio.run(part(val if part is retraining else mixed, Path(folder)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
