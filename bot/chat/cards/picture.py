"""Chooses the picture that matches a card: its label, in its language."""

import hashlib
from collections.abc import Sequence

from bot.cases.assessment import Assessment
from bot.cases.state import CaseState
from bot.chat.messages import Attachment, Gallery, Labelling
from bot.content.language import _, current, picture_language, speaking
from bot.content.names import OTHER, name_of, picture_words
from inference import outputs
from inference.media.drawing import GREY, colour_of, headline
from inference.media.lettering import Colour
from storage.media import Media


def picture_of(state: CaseState) -> Attachment | None:
    shown = state.shown
    if shown.opinion is None:
        return None
    stems = list(shown.scans.values())
    # The scan marked what the model diagnosed, and those marks stay only while that stands.
    diagnosed = shown.opinion.verdict == "diagnosis"
    marks_stand = state.findings.keys() == shown.found.keys() and diagnosed == bool(shown.found)
    if shown.film and marks_stand:
        clip, thumbnail = stems[0] + outputs.LABELLED_CLIP, stems[0] + outputs.THUMBNAIL
        return Attachment(kind="clip", name=clip, thumbnail=thumbnail, **dict(shown.film))
    as_scanned = marks_stand and len(stems) == 1 and not shown.creature
    if as_scanned and shown.language == current.get():
        return Attachment(kind="photo", name=stems[0] + outputs.LABELLED_PHOTO)

    with speaking(picture_language()):
        text, colour = _headline(state, shown, marks_stand)
    if shown.film:
        sources = [stems[0] + outputs.KEY_FRAMES]
    elif len(state.findings) > 1:
        sources = [stem + outputs.CLEAN_PHOTO for stem in stems]
    else:
        ringed = diagnosed and marks_stand
        sources = [stems[0] + (outputs.LABELLED_PHOTO if ringed else outputs.CLEAN_PHOTO)]
    return _drawn(stems[0], Labelling(sources=tuple(sources), text=text, colour=colour))


def all_photos(state: CaseState) -> Attachment | None:
    """For an expert, whose verdict covers every photo that counts."""
    stems = list(state.assessment.scans.values())
    if len(stems) < 2 and state.shown == state.assessment:
        return picture_of(state)
    sources = tuple(stem + outputs.CLEAN_PHOTO for stem in stems)
    with speaking(picture_language()):
        text = _("Photos used: {count}", count=len(stems))
    return _drawn(stems[0], Labelling(sources=sources, text=text, colour=GREY))


def gallery(states: Sequence[CaseState], media: Media, farmer_id: int) -> Attachment | None:
    """One picture of each case, numbered from 1."""
    numbered = {
        number: stem + (outputs.THUMBNAIL if state.shown.film else outputs.CLEAN_PHOTO)
        for number, state in enumerate(states, 1)
        for stem in list(state.shown.scans.values())[:1]
    }
    if not numbered:
        return None
    name = media.new_stem(farmer_id) + ".jpg"
    return Attachment(kind="photo", name=name, temporary=True, drawing=Gallery(numbered=numbered))


def stills_of(state: CaseState) -> Attachment | None:
    """The sharpest view of each of a clip's findings, while they stand."""
    shown = state.shown
    if (
        not shown.film
        or not any(shown.found.values())
        or shown.found.keys() != state.findings.keys()
    ):
        return None
    return Attachment(kind="photo", name=next(iter(shown.scans.values())) + outputs.STILLS)


def _drawn(stem: str, drawing: Labelling) -> Attachment:
    version = hashlib.sha256(drawing.model_dump_json().encode()).hexdigest()[:8]
    return Attachment(kind="photo", name=f"{stem}.{version}.jpg", drawing=drawing)


def _headline(state: CaseState, shown: Assessment, marks_stand: bool) -> tuple[str, Colour]:
    assert shown.opinion
    if shown.creature_name and not state.findings:
        return shown.creature_name, GREY
    if marks_stand and len(state.findings) < 2:
        return headline(shown.opinion, picture_words())
    if state.main_label:
        return ", ".join(map(name_of, state.findings)), colour_of(state.main_label)
    return name_of(OTHER) if state.is_judged else _("Not sure"), GREY
