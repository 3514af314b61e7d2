"""What the model makes of a case's files together."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from bot.cases.key import fits_stage
from bot.content.loader import content
from bot.content.names import creature_name
from inference import outputs
from inference.labels import HEALTHY
from inference.pipelines.album import combined, distinct_problems, distinct_shots, is_usable
from inference.result import ClipResult, Creature, Flaw, Opinion, PhotoResult

Results = Mapping[tuple[int, str], PhotoResult | ClipResult]
"""By each scan's id and stem, oldest first."""


class Film(BaseModel, frozen=True):
    """The labelled clip."""

    width: int
    height: int
    duration: float


class Assessment(BaseModel, frozen=True):
    """Stored as JSON in the log, so a new field needs a default."""

    kind: Literal["photo", "clip", "description"]
    opinion: Opinion | None = None
    found: dict[str, int] = {}
    """The model's findings, main one first, each with its count of lesions or photos."""
    scans: dict[int, str] = {}
    """The stems of those that count, by id, with the most telling first."""
    photos: int = 0
    """How many different shots those are."""
    left_out: tuple[Flaw | Literal["not_rice"], ...] = ()
    """Why each of the other photos does not count."""
    film: Film | None = None
    creature: Creature | None = None
    crop_days: int | None = None
    language: str | None = None
    """Of the words that the scan wrote on its pictures."""

    @property
    def scores(self) -> dict[str, float]:
        """Empty unless a picture could be judged."""
        return self.opinion.scores if self.opinion and is_usable(self.opinion) else {}

    @property
    def helpful_creature(self) -> str | None:
        return self.creature.group if self.creature and _is_helpful(self.creature) else None

    @property
    def creature_name(self) -> str | None:
        return creature_name(self.creature.group) if self.creature else None

    @property
    def needs_key(self) -> bool:
        if self.found or self.helpful_creature:
            return False
        return self.opinion is None or is_usable(self.opinion) or self.creature is not None


def assess(results: Results, crop_days: int | None, language: str | None = None) -> Assessment:
    (scan_id, stem), first = next(iter(results.items()))
    if isinstance(first, ClipResult):
        assessment = _of_clip(scan_id, stem, first)
    else:
        assessment = _of_photos({x: y for x, y in results.items() if isinstance(y, PhotoResult)})
    # What cannot happen at the crop's age is no diagnosis, however sure the model is.
    found = {x: count for x, count in assessment.found.items() if fits_stage(x, crop_days)}
    context = {"found": found, "crop_days": crop_days, "language": language}
    return assessment.model_copy(update=context)


def _of_clip(scan_id: int, stem: str, result: ClipResult) -> Assessment:
    width, height = outputs.reply_size((result.width, result.height))
    return Assessment(
        kind="clip",
        opinion=result,
        found={result.label: 0} | result.counts if result.verdict == "diagnosis" else {},
        scans={scan_id: stem},
        film=Film(width=width, height=height, duration=result.duration),
    )


def _of_photos(results: Mapping[tuple[int, str], PhotoResult]) -> Assessment:
    counted = {x: y for x, y in results.items() if is_usable(y) or y.creature} or results
    shots = distinct_shots(list(counted.values()))
    seen = [photo.creature for photo in counted.values() if photo.creature]
    pests = [creature for creature in seen if not _is_helpful(creature)]
    # A creature's photo says nothing of the leaves, and healthy leaves say nothing of a pest.
    plants = [x for x in shots if not x.creature and not (pests and x.label == HEALTHY)]
    opinion = combined(plants or [x for x in counted.values() if x.creature])
    problems = distinct_problems(plants)
    if len(problems) < 2:
        problems = {opinion.label: 1} if plants and opinion.verdict == "diagnosis" else {}
    telling = sorted(counted, key=lambda scan: -counted[scan].scores.get(opinion.label, 0))
    creatures = pests or ([] if plants else seen)
    return Assessment(
        kind="photo",
        opinion=opinion,
        found=problems,
        scans=dict(telling),
        photos=len(shots),
        left_out=tuple(y.flaw or "not_rice" for x, y in results.items() if x not in counted),
        creature=max(creatures, key=lambda creature: creature.confidence, default=None),
    )


def _is_helpful(creature: Creature) -> bool:
    known = content().creatures.get(creature.group)
    return bool(known and known.helpful)
