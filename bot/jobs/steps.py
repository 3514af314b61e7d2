"""The steps of a job that read or write the database."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from bot.cases.log import load
from bot.chat import documents, intake
from bot.chat.context import Context
from bot.chat.messages import Attachment, Message
from bot.chat.turn import Turn
from bot.content.language import _
from bot.jobs.service import Service
from inference import outputs
from inference.errors import MediaError
from inference.result import ClipResult, PhotoResult
from storage import case_messages, erasures, farmers, jobs, scans
from storage.database import connect
from storage.jobs import Job
from storage.media import Media


def store_scan(context: Context, job: Job, stem: str, result: PhotoResult | ClipResult) -> None:
    current = jobs.get(context.db, job.id)
    if current and current.case_id:
        intake.record_scan(context, current, stem, result)
        jobs.finish(context.db, job.id)
    else:  # The farmer or the case was erased while the file was being scanned.
        erasures.add(context.db, stem)
        jobs.finish(context.db, job.id, "This scan was erased.")


def store_voice(context: Context, job: Job, stem: str, seconds: float) -> None:
    if not case_messages.store_voice(context.db, job.id, stem, seconds):
        erasures.add(context.db, stem)
    jobs.finish(context.db, job.id)


def drop_refused_voice(context: Context, job: Job) -> None:
    case_messages.drop_unstored_voice(context.db, job.id)


def finish(
    context: Context, job: Job, stem: str, messages: Sequence[Message], error: str | None = None
) -> None:
    if (current := jobs.get(context.db, job.id)) is None:  # The farmer was erased meanwhile.
        erasures.add(context.db, stem)
        return
    jobs.finish(context.db, job.id, error)
    turn = Turn(context, farmers.get(context.db, current.farmer_id), current.chat, current.reply_to)
    for message in messages:
        turn.say(message)


def photo_to_mark(db: Database, media: Media, job: Job) -> tuple[Path, list[str]]:
    """The case's findings, and the photo that shows them best."""
    if case := load(db, job.case_id):
        labels = list(case.state.findings)
        photos = [x for x in scans.of_case(db, case.id) if x.result["kind"] == "photo"]
        best = max(
            photos, key=lambda x: max((x.result["scores"].get(y, 0) for y in labels), default=0)
        )
        if (clean := media.path(best.stem + outputs.CLEAN_PHOTO)).exists():
            return clean, labels
    raise MediaError("I no longer have this photo. Send it again.")


def marks_message(stem: str, count: int) -> Message:
    if not count:
        return Message(text=_("I cannot point to single marks in this photo."))
    picture = Attachment(kind="photo", name=stem + outputs.LABELLED_PHOTO, temporary=True)
    return Message(text=_("Marks found: {count}", count=count), attachment=picture)


def write_document(service: Service, job: Job) -> list[Message]:
    with closing(connect(service.store.path)) as db:
        return documents.write(Context(db, service.media, service.settings), job)
