"""Times a retraining on 1,000 cases, and photo replies meanwhile.

python -m benchmarks.retraining DATA
"""

import asyncio
import csv
import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from benchmarks.speed import enlarged, median_time
from bot import schedule
from bot.importing import import_photos
from bot.lanes import Lanes
from bot.server import running
from bot.settings import Settings
from inference.training.dataset import read_dataset

CASES = 1000


async def main(dataset: Path, data: Path) -> None:
    samples = [sample for sample in read_dataset(dataset) if sample.split == "val"][:CASES]
    with (data / "photos.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("file", "label"), *((x.path.absolute(), x.label) for x in samples)]
        )
    lanes = Lanes(settings := Settings(data=data, port=0))
    import_photos(settings, data, [])
    await lanes.start()
    async with (
        running(settings, lanes, 1) as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}", raise_for_status=True) as http,
    ):
        photo = enlarged(samples[-1], (1280, 960))

        async def post() -> None:
            await (await http.post("/api/scans", data={"file": io.BytesIO(photo)})).read()

        usual, start, meanwhile = await median_time(post, 15), time.perf_counter(), []
        retraining = asyncio.create_task(schedule.retrain(server.service, 0))
        while not (await asyncio.wait([retraining], timeout=3))[0]:
            meanwhile.append(await median_time(post, 1))
        count, busy = len(settings.registry.already_tried("photo")), statistics.median(meanwhile)
        print(f"Retrained on {count} cases in {time.perf_counter() - start:.0f} s.")
        print(f"A photo took {usual:.3f} s before, and {busy:.3f} s meanwhile.")
    lanes.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]), Path(temporary)))
