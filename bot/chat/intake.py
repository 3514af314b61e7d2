"""Takes a file in as a job, and answers its case once every file has been scanned."""

import time

import numpy as np

from bot.cases.state import Answer, CaseState
from bot.chat.cards import card
from bot.chat.messages import Attachment, Message, Upload
from bot.chat.turn import API, Context, Refusal, Turn
from bot.content.advice import name_of, picture_words
from bot.content.language import _, speaking
from inference import outputs
from inference.media.drawing import contact_sheet, draw_banner, headline
from inference.media.photos import read_photo, write_photo
from inference.pipelines.album import combined, distinct_problems
from inference.result import SCAN_RESULT, ClipResult, Opinion, PhotoResult
from inference.tokens import Pixels
from storage import cases, farmers, feedback, jobs, reviews, scans
from storage.cases import Case
from storage.jobs import Job

SAMPLE_EVERY = 20
"""One case in this many goes to review whatever it shows, to measure accuracy without bias."""
ALBUM_QUIET_SECONDS = 2.0
"""Telegram marks no end to an album, so one is over when nothing has come for this long."""


def accept(turn: Turn, upload: Upload, adds_to: int | None) -> None:
    db, farmer = turn.db, turn.farmer
    recent = jobs.count_since(db, farmer.id, time.time() - 3600) if farmer.channel != API else 0
    if recent >= turn.context.settings.hourly_scans:
        raise Refusal(_("That is a lot of files in one hour. Please send this one again later."))
    case_id = adds_to or (upload.album and cases.open_album(db, farmer.id, turn.chat, upload.album))
    if not case_id:
        case_id = cases.add(db, farmer.id, farmer.field_id, turn.chat, turn.reply_to, upload.album)
    elif adds_to:
        cases.update(db, case_id, chat=turn.chat, reply_to=turn.reply_to, album=upload.album)
    cases.update(db, case_id, open=True, last_arrival=time.time())
    turn.job_id = jobs.add(db, "scan", farmer.id, turn.chat, turn.reply_to, case_id, upload.source)


def record_scan(context: Context, job: Job, stem: str, result: PhotoResult | ClipResult) -> None:
    """A clip always gets a case to itself, even if it came in an album."""
    case = cases.get(context.db, job.case_id)
    assert case
    case_id = case.id
    if result.kind == "clip" and (case.album or case.answer):
        case_id = cases.add(context.db, case.farmer_id, case.field_id, job.chat, job.reply_to, None)
    scans.add(context.db, job.id, case_id, stem, result.model_dump(mode="json"))


def answer_if_ready(context: Context, case_id: int) -> float | None:
    """Returns the seconds to wait before asking again, if an album may still grow."""
    case = cases.get(context.db, case_id)
    if case is None or not case.open or jobs.any_pending(context.db, case_id):
        return None
    if case.album and 0 < (wait := case.last_arrival + ALBUM_QUIET_SECONDS - time.time()) < 60:
        return wait
    results = {
        scan.stem: SCAN_RESULT.validate_python(scan.result)
        for scan in scans.of_case(context.db, case_id)
    }
    if not results:  # Every file was refused, and each refusal has been told.
        cases.remove(context.db, case_id)
        return None
    farmer = farmers.get(context.db, case.farmer_id)
    with speaking(farmer.language):
        turn = Turn(context, farmer, case.chat, case.reply_to)
        answer = _answer(turn, results)
        model = next(reversed(results.values())).model
        present(turn, _store(context, case, answer, model))
    return None


def present(turn: Turn, state: CaseState) -> None:
    answer = state.answer
    if answer.stills:
        names = ", ".join(map(name_of, answer.found))
        turn.say(Message(text=names, attachment=answer.stills), state.case.id)
    turn.say(card(turn.context, state), state.case.id)


def _store(context: Context, case: Case, answer: Answer, model: str) -> CaseState:
    opinion = answer.opinion
    cases.update(
        context.db,
        case.id,
        open=False,
        verdict=opinion.verdict,
        label=opinion.label,
        confidence=opinion.confidence,
        model=model,
        answer=answer.model_dump_json(),
        answered=time.time(),
    )
    state = CaseState(case, answer, feedback.of_case(context.db, case.id))
    feedback.set_findings(context.db, case.id, state.findings)
    doubt = 1 - opinion.confidence if opinion.verdict == "unsure" else 0
    sampled = case.id % SAMPLE_EVERY == 0
    if context.has_experts and (doubt or sampled):
        reviews.suggest(context.db, case.id, doubt, sampled)
    return state


def _answer(turn: Turn, results: dict[str, PhotoResult | ClipResult]) -> Answer:
    if len(results) == 1:
        ((stem, result),) = results.items()
        if isinstance(result, ClipResult):
            return _clip_answer(turn, stem, result)
        picture = Attachment(kind="photo", name=stem + outputs.LABELLED_PHOTO)
        return Answer(opinion=result, kind="photo", files=1, found=_found(result), picture=picture)
    photos = {stem: x for stem, x in results.items() if isinstance(x, PhotoResult)}
    opinion = combined(list(photos.values()))
    problems = distinct_problems(list(photos.values()))
    return Answer(
        opinion=opinion,
        kind="photo",
        files=len(results),
        found=problems if len(problems) > 1 else _found(opinion),
        picture=_album_picture(turn, photos, opinion if len(problems) < 2 else None),
    )


def _clip_answer(turn: Turn, stem: str, result: ClipResult) -> Answer:
    width, height = outputs.reply_size((result.width, result.height))
    clip = Attachment(
        kind="clip",
        name=stem + outputs.LABELLED_CLIP,
        thumbnail=stem + outputs.THUMBNAIL,
        width=width,
        height=height,
        duration=result.duration,
    )
    found, stills = _found(result), None
    if found and result.lesions:
        found = dict.fromkeys(found, 0) | result.counts
        stills = Attachment(kind="photo", name=stem + outputs.STILLS)
    else:
        found = dict.fromkeys(found, 0)
    return Answer(opinion=result, kind="clip", files=1, found=found, picture=clip, stills=stills)


def _found(opinion: Opinion) -> dict[str, int]:
    return {opinion.label: 1} if opinion.verdict == "diagnosis" else {}


def _album_picture(
    turn: Turn, results: dict[str, PhotoResult], shared: Opinion | None
) -> Attachment | None:
    """The most telling photo under the shared opinion, or else all of them, each with its own."""
    media = turn.context.media
    # A photo can be added to a case so old that its first pictures have been deleted.
    results = {x: y for x, y in results.items() if media.path(x + outputs.LABELLED_PHOTO).exists()}
    if not results:
        return None

    def labelled(stem: str) -> Pixels:
        return np.array(read_photo(media.path(stem + outputs.LABELLED_PHOTO)).image)

    if shared:
        best = max(results, key=lambda stem: _telling(results[stem], shared))
        picture = labelled(best)
        draw_banner(picture, *headline(shared, picture_words()))
    else:
        picture = contact_sheet([labelled(stem) for stem in results])
    name = next(reversed(results)) + ".album.jpg"
    write_photo(picture, media.path(name))
    return Attachment(kind="photo", name=name)


def _telling(result: Opinion, shared: Opinion) -> tuple[bool, float]:
    return result.verdict in ("diagnosis", "unsure"), result.scores.get(shared.label, 0)
