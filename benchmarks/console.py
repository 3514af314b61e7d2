"""The CPU time of each console page, with a year of 200,000 cases from 5,000 farmers.

python -m benchmarks.console FOLDER

The folder is filled on the first run, and kept for the next.
"""

import asyncio
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from benchmarks.deployment import add_case, signed_in
from bot.cases import actions, log
from bot.cases.review_queue import SAMPLE_EVERY
from bot.chat.context import TELEGRAM, Context
from bot.config.settings import Settings
from bot.jobs.service import Service
from inference import outputs
from inference.labels import RICE_LABELS
from inference.result import PhotoResult, ranked
from storage import activity, case_lists, farmers, fields, reviews, staff
from storage.case_lists import Selection

CASES, FARMERS, ORIGINALS = 200_000, 5000, 1000
YEAR = 365 * 86400


def fill(context: Context) -> None:
    """A thousand cases go through the real code, and SQL copies them."""
    db, rng = context.db, np.random.default_rng(0)
    expert = staff.add(db, "Expert", "expert")
    for number in range(FARMERS):
        farmer = farmers.add(db, TELEGRAM, str(number), f"Farmer {number}", "en")
        latitude, longitude = rng.normal((24.5, 89.5), 0.4).tolist()
        field_id = fields.add(db, farmer.id, "Field")
        fields.update(db, field_id, latitude=latitude, longitude=longitude)
    for number in range(ORIGINALS):
        case = log.load(db, add_case(context, 1, _result(rng))[0])
        assert case
        if rng.random() < 0.1:
            log.record(db, case, actions.review(case.state, str(rng.choice(RICE_LABELS)), expert))
            reviews.finish(db, case.id)
        elif number % 200 == 0:
            reviews.ask(db, case.id, "1", urgent=False)
    _copy(db)
    for row in case_lists.summaries(db, case_lists.matching(db, Selection("open"), 1000)):
        context.media.path(row["stem"] + outputs.CLEAN_PHOTO).touch()


def _result(rng: np.random.Generator) -> PhotoResult:
    chances = rng.dirichlet(0.6 / np.arange(1, len(RICE_LABELS) + 1))
    scores = ranked(dict(zip(RICE_LABELS, chances, strict=True)))
    label, confidence = next(iter(scores.items()))
    return PhotoResult(
        verdict="diagnosis" if confidence > 0.5 else "unsure",
        label=label,
        confidence=confidence,
        scores=scores,
        width=1280,
        height=960,
        model="benchmark",
        needed=0.5,
        signature=tuple(rng.integers(-127, 128, 128).tolist()),
    )


def _copy(db: Database) -> None:
    db.execute("CREATE TEMP TABLE shifts (shift INTEGER)")
    shifts = [(x,) for x in range(ORIGINALS, CASES, ORIGINALS)]
    db.conn.executemany("INSERT INTO shifts VALUES (?)", shifts)
    changed = {x: f"{x} + shift" for x in ("case_id", "job_id", "teaches_up_to")}
    changed |= {"id": "NULL", "stem": "printf('1/%032x', id + shift)"}
    for table in ("cases", "scans", "events", "findings", "reviews"):
        columns = ", ".join(changed.get(x, x) for x in db.table(table).columns_dict)
        db.execute(
            f"INSERT INTO {table} SELECT {columns} FROM shifts, {table} AS original"
            " ORDER BY shift, original.rowid"
        )
    sender = f"1 + id * 7919 % {FARMERS}"
    db.execute(
        f"UPDATE cases SET farmer_id = {sender}, field_id = {sender}, created = ? + id * ?",
        [time.time() - YEAR, YEAR / CASES],
    )
    created = "(SELECT created FROM cases WHERE id = case_id)"
    db.execute(f"UPDATE reviews SET queued = {created}, done = iif(done, {created}, NULL)")


def pages(area: str) -> list[str]:
    today = datetime.now(UTC).date()
    dates = f"since={today - timedelta(300)}&until={today - timedelta(270)}"
    common, rare = RICE_LABELS[0], "rats"
    filters = ("", f"label={common}", f"label={rare}", f"area={area}", dates, "farmer=7")
    states = ("open", "asked", "sample", "undecided", "reviewed", "all")
    return [
        *("", "?days=30", "/farmers", "/farmers?name=49", "/model", "/imports", "/people"),
        *("/messages", f"/cases/{CASES - 1}", f"/cases/{CASES - SAMPLE_EVERY}?label={common}"),
        *("/groups", f"/groups?label={common}", "/cases?page=100"),
        f"/cases?label={common}&area={area}&{dates}",
        *(f"/cases?state={state}&{chosen}" for state in states for chosen in filters),
    ]


async def measure(data: Path) -> None:
    is_new = not data.exists()
    service = Service(Settings(data=data))
    if is_new:
        await service.transact(fill)
    (area,) = await service.store.read(activity.busiest_areas, 1)
    print("| page | CPU ms, median of 5 |\n| --- | --- |")
    async with signed_in(service) as officer:
        for page in pages(area):
            seconds = []
            for _ in range(5):
                started = time.process_time()
                response = await officer.get(f"/admin{page}")
                await response.read()
                seconds.append(time.process_time() - started)
                response.raise_for_status()
            print(f"| /admin{page} | {1000 * statistics.median(seconds):.0f} |")
    service.store.close()


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1])))
