"""1,000 photos and 20 clips from 200 farmers, all sent to the bot at once.

python -m benchmarks.burst DATA
"""

import asyncio
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import serving
from inference.data.dataset import read_dataset
from storage import DATABASE
from storage.database import connect

PHOTOS, CLIPS, FARMERS = 1000, 20, 200


async def main(dataset: Path, folder: Path) -> None:
    samples = [x for x in read_dataset(dataset) if x.split == "test" and x.boxes][::3]
    photos = list(map(inputs.photo, samples))
    clip = inputs.clip(folder / "a.mp4", samples, (1280, 720), 10, 0.3).read_bytes()
    files = [photos[number % len(photos)] for number in range(PHOTOS)] + [clip] * CLIPS
    async with serving(data := folder / "data") as server:
        await server.telegram.show(clip)
        start, memory = time.perf_counter(), [server.megabytes()]

        async def answered(number: int) -> float:
            await server.telegram.show(files[number], farmer=1 + number % FARMERS)
            return time.perf_counter() - start

        answers = asyncio.gather(*map(answered, range(len(files))))
        while not (await asyncio.wait([answers], timeout=2))[0]:
            memory.append(server.megabytes())
        seconds, repeats = sorted(answers.result()), server.telegram.unasked
    with closing(connect(data / DATABASE)) as db:
        stored = db["scans"].count - 1
    quarter = len(memory) // 4
    peaks = [round(max(memory[x * quarter : (x + 1) * quarter])) for x in range(4)]
    print(f"{len(seconds)} answers, {repeats} repeats and {stored} stored scans.")
    print(
        f"{PHOTOS} had come after {seconds[PHOTOS - 1]:.0f} s, and all after {seconds[-1]:.0f} s."
    )
    print(f"Memory: {memory[0]:.0f} MB before, and at most {peaks} in each quarter of that time.")
    media = [path for path in (data / "media").rglob("*") if path.is_file()]
    of_photos = sum(x.stat().st_size for x in media if x.suffixes in ([".jpg"], [".clean", ".jpg"]))
    of_clips = sum(path.stat().st_size for path in media) - of_photos
    print(f"Disk: {of_photos / PHOTOS / 1e3:.0f} kB a photo.")
    print(f"Disk: {of_clips / (CLIPS + 1) / 1e6:.1f} MB a clip.")
    print(f"Database: {(data / DATABASE).stat().st_size / stored / 1e3:.1f} kB a scan.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]), Path(temporary)))
