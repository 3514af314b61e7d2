"""Takes a file in as a job, and answers its case once every file has been scanned."""

import time

from bot.cases import actions, log, review_queue
from bot.cases.assessment import Assessment, Results, assess
from bot.cases.log import Case
from bot.cases.state import state_of
from bot.chat import adding_photos, replies, talking
from bot.chat.cards.card import present
from bot.chat.context import API, Context
from bot.chat.messages import Message, Upload
from bot.chat.turn import Refusal, Turn
from bot.chat.typed_dates import LONGEST_SEASON_DAYS
from bot.content.language import _, speaking
from inference.result import SCAN_RESULT, ClipResult, PhotoResult
from storage import case_messages, cases, chat_posts, events, farmers, fields, jobs, reviews, scans
from storage.events import Event
from storage.jobs import Job

ALBUM_QUIET_SECONDS = 2.0
"""Telegram marks no end to an album, so one is over when nothing has come for this long."""


def accept(turn: Turn, upload: Upload, replied_case: int | None) -> None:
    db, farmer = turn.db, turn.farmer
    recent = jobs.count_since(db, farmer.id, time.time() - 3600) if farmer.channel != API else 0
    if recent >= turn.context.settings.hourly_scans:
        raise Refusal(_("That is a lot of files in one hour. Please send this one again later."))
    album = cases.open_album(db, farmer.id, turn.chat, upload.album) if upload.album else None
    case_id = album or _case_to_join(turn, replied_case)
    if case_id is None:
        turn.stop_expecting()  # What they type next is about this file.
        case_id = _begin_case(turn, upload.album)
    elif not album:
        cases.update(db, case_id, chat=turn.chat, reply_to=turn.reply_to, album=upload.album)
        reviews.answer_in(db, case_id, turn.chat)
    cases.update(db, case_id, open=True, last_arrival=time.time())
    chat_posts.add(db, turn.chat, turn.reply_to, case_id)
    turn.job_id = jobs.add(db, "scan", farmer.id, turn.chat, turn.reply_to, case_id, upload.source)
    if upload.caption:
        case_messages.add(db, farmer.id, case_id, "text", upload.caption, job_id=turn.job_id)


def case_without_photo(turn: Turn) -> Case:
    """A new one, unless one has just been started and is still blank."""
    for row in cases.latest(turn.db, turn.farmer.id, most=1, chat=turn.chat):
        case, is_fresh = log.load(turn.db, row.id), time.time() < row.created + 3600
        if case and is_fresh and row.model is None and case.state.revision == 1:
            replies.adopt_loose(turn, case.id)
            return case
    new = cases.get(turn.db, _begin_case(turn, None))
    assert new
    blank = Assessment(kind="description", crop_days=crop_days(turn.context, new))
    return store_assessment(turn.context, new, blank)


def record_scan(context: Context, job: Job, stem: str, result: PhotoResult | ClipResult) -> None:
    """A clip always gets a case to itself, even if it came in an album."""
    case = cases.get(context.db, job.case_id)
    assert case
    case_id = case.id
    if result.kind == "clip" and (case.album or case.answered):
        case_id = cases.add(context.db, case.farmer_id, case.field_id, job.chat, job.reply_to, None)
    scans.add(context.db, job.id, case_id, stem, result.model_dump(mode="json"))
    case_messages.gather_captions(context.db, case_id)
    if case_messages.last_to_ask(context.db, case.id):
        case_messages.add(context.db, case.farmer_id, case.id, "photo", job_id=job.id)
        talking.pass_on_reply(context, case.id, job.chat)


def answer_if_ready(context: Context, case_id: int) -> float | None:
    """Returns the seconds to wait before asking again, if an album may still grow."""
    db = context.db
    row = cases.get(db, case_id)
    if row is None or not row.open or jobs.any_pending(db, case_id):
        return None
    if row.album and 0 < (wait := row.last_arrival + ALBUM_QUIET_SECONDS - time.time()) < 60:
        return wait
    results = _results(context, case_id)
    if not results:  # Every file was refused, and each refusal has been told.
        if row.answered:
            cases.update(db, case_id, open=False)
        else:
            cases.remove(db, case_id)
        return None
    case_messages.gather_captions(db, case_id)
    farmer = farmers.get(db, row.farmer_id)
    cases.update(db, case_id, model=list(results.values())[-1].model)
    case = store_assessment(context, row, assess(results, crop_days(context, row), farmer.language))
    turn = Turn(context, farmer, row.chat, row.reply_to)
    with speaking(farmer.language):
        # Else the card's earlier finding would pass for an answer about the new photo.
        if case_messages.last_to_ask(db, case_id) and reviews.is_asked(db, case_id):
            turn.say(Message(text="✅ " + _("I sent this to the expert who asked.")), case_id)
        present(turn, case)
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


def reassess(context: Context, case: Case) -> Case:
    """Once it is in another field, whose crop may be of another age."""
    if case.row.open:  # It is about to be assessed anyway.
        return case
    days, results = crop_days(context, case.row), _results(context, case.id)
    found = assess(results, days).found if results else {}
    again = case.state.assessment.model_copy(update={"found": found, "crop_days": days})
    return log.record(context.db, case, actions.reassess(case.state, again))


def crop_days(context: Context, row: cases.Case) -> int | None:
    field = fields.get(context.db, row.field_id)
    days = field.crop_days(row.created) if field else None
    return days if days is not None and 0 <= days <= LONGEST_SEASON_DAYS else None


def _results(context: Context, case_id: int) -> Results:
    scanned = scans.of_case(context.db, case_id)
    return {(x.id, x.stem): SCAN_RESULT.validate_python(x.result) for x in scanned}


def _case_to_join(turn: Turn, replied_case: int | None) -> int | None:
    adding = adding_photos.target(turn)
    if adding and replied_case in (None, adding):
        adding_photos.begin(turn, adding)
        return adding
    return replies.case_for_photo(turn, replied_case)


def _begin_case(turn: Turn, album: str | None) -> int:
    farmer = turn.farmer
    case_id = cases.add(turn.db, farmer.id, farmer.field_id, turn.chat, turn.reply_to, album)
    replies.adopt_loose(turn, case_id)
    return case_id


def _same_files(first: Assessment, second: Assessment) -> bool:
    """As when the one file that was added could not be read."""
    return (first.scans.keys(), first.left_out) == (second.scans.keys(), second.left_out)
