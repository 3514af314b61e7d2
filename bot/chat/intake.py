"""Takes a file in as a job, and answers its case once every file has been scanned."""

import time
from datetime import UTC, date, datetime

from bot.cases import log, review_queue
from bot.cases.assessment import Assessment, assess
from bot.cases.log import Case
from bot.cases.state import state_of
from bot.chat import adding_photos
from bot.chat.cards.card import present
from bot.chat.context import API, Context
from bot.chat.messages import Upload
from bot.chat.turn import Refusal, Turn
from bot.chat.typed_dates import LONGEST_SEASON_DAYS
from bot.content.language import _, speaking
from inference.result import SCAN_RESULT, ClipResult, PhotoResult
from storage import cases, events, farmers, fields, jobs, scans
from storage.events import Event
from storage.jobs import Job

ALBUM_QUIET_SECONDS = 2.0
"""Telegram marks no end to an album, so one is over when nothing has come for this long."""


def accept(turn: Turn, upload: Upload) -> None:
    db, farmer = turn.db, turn.farmer
    recent = jobs.count_since(db, farmer.id, time.time() - 3600) if farmer.channel != API else 0
    if recent >= turn.context.settings.hourly_scans:
        raise Refusal(_("That is a lot of files in one hour. Please send this one again later."))
    case_id = upload.album and cases.open_album(db, farmer.id, turn.chat, upload.album)
    if not case_id and (case_id := adding_photos.target(turn)):
        adding_photos.begin(turn, case_id)
        cases.update(db, case_id, chat=turn.chat, reply_to=turn.reply_to, album=upload.album)
    if not case_id:
        case_id = cases.add(db, farmer.id, farmer.field_id, turn.chat, turn.reply_to, upload.album)
    cases.update(db, case_id, open=True, last_arrival=time.time())
    turn.job_id = jobs.add(db, "scan", farmer.id, turn.chat, turn.reply_to, case_id, upload.source)


def record_scan(context: Context, job: Job, stem: str, result: PhotoResult | ClipResult) -> None:
    """A clip always gets a case to itself, even if it came in an album."""
    case = cases.get(context.db, job.case_id)
    assert case
    case_id = case.id
    if result.kind == "clip" and (case.album or case.answered):
        case_id = cases.add(context.db, case.farmer_id, case.field_id, job.chat, job.reply_to, None)
    scans.add(context.db, job.id, case_id, stem, result.model_dump(mode="json"))


def answer_if_ready(context: Context, case_id: int) -> float | None:
    """Returns the seconds to wait before asking again, if an album may still grow."""
    db = context.db
    row = cases.get(db, case_id)
    if row is None or not row.open or jobs.any_pending(db, case_id):
        return None
    if row.album and 0 < (wait := row.last_arrival + ALBUM_QUIET_SECONDS - time.time()) < 60:
        return wait
    scanned = scans.of_case(db, case_id)
    results = {(x.id, x.stem): SCAN_RESULT.validate_python(x.result) for x in scanned}
    if not results:  # Every file was refused, and each refusal has been told.
        if row.answered:
            cases.update(db, case_id, open=False)
        else:
            cases.remove(db, case_id)
        return None
    farmer = farmers.get(db, row.farmer_id)
    cases.update(db, case_id, model=next(reversed(results.values())).model)
    case = store_assessment(context, row, assess(results, crop_days(context, row), farmer.language))
    with speaking(farmer.language):
        present(Turn(context, farmer, row.chat, row.reply_to), case)
    return None


def store_assessment(context: Context, row: cases.Case, assessment: Assessment) -> Case:
    db = context.db
    cases.update(db, row.id, open=False, answered=time.time())
    case = Case(row, state_of(events.of_case(db, row.id)))
    if case.state.assessments[-1:] and _same_files(case.state.assessment, assessment):
        return case
    detail = assessment.model_dump_json(exclude_defaults=True)
    case = log.record(db, case, [Event("result", detail=detail)])
    review_queue.consider(db, case)
    return case


def crop_days(context: Context, row: cases.Case) -> int | None:
    field = fields.get(context.db, row.field_id)
    if field is None or field.planted is None:
        return None
    seen = datetime.fromtimestamp(row.created, UTC).astimezone().date()
    days = (seen - date.fromisoformat(field.planted)).days
    return days if 0 <= days <= LONGEST_SEASON_DAYS else None


def _same_files(first: Assessment, second: Assessment) -> bool:
    """As when the one file that was added could not be read."""
    return (first.scans.keys(), first.left_out) == (second.scans.keys(), second.left_out)
