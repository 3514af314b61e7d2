"""What a scan found. The same record goes to the reply, the database and the JSON."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, computed_field

Kind = Literal["photo", "clip"]
KINDS: tuple[Kind, ...] = ("photo", "clip")
Verdict = Literal["diagnosis", "unsure", "retake", "not_rice"]
Flaw = Literal["blurred", "dark", "glare", "far"]
Box = tuple[int, int, int, int]
CreatureGroup = Literal[
    "leafhopper",
    "planthopper",
    "moth",
    "caterpillar",
    "weevil",
    "rice_bug",
    "midge",
    "thrips",
    "fly",
    "dragonfly",
    "ladybird",
    "spider",
    "snail",
]
PRIVATE_FIELDS = {"signature", "needed"}


class Record(BaseModel, frozen=True):
    pass


class Opinion(Record, frozen=True):
    """What the model makes of one photo, one clip, or several photos of one plant."""

    verdict: Verdict
    label: str
    confidence: float
    scores: dict[str, float]
    """Every rice label, likeliest first."""
    flaw: Flaw | None = None
    """Why the verdict is `retake`."""

    @property
    def candidates(self) -> list[str]:
        """The two or three labels to consider when unsure."""
        others = [label for label in self.scores if label != self.label]
        return [self.label, *others[:1], *(x for x in others[1:2] if self.scores[x] >= 0.08)]


class Result(Opinion, frozen=True):
    width: int
    height: int
    model: str

    def public(self) -> dict[str, Any]:
        """The documented JSON form."""
        shown = self.model_dump(mode="json", exclude=PRIVATE_FIELDS, exclude_none=True)
        return shown | ({"candidates": self.candidates} if self.verdict == "unsure" else {})


class Creature(Record, frozen=True):
    group: CreatureGroup
    confidence: float
    """The chance that it is of this group."""


class PhotoResult(Result, frozen=True):
    kind: Literal["photo"] = "photo"
    needed: float
    """The confidence that this model asks of a diagnosis of `label`; 1 if none would do."""
    signature: tuple[int, ...]
    """A short vector that is nearly the same for repeats of one shot."""
    creature: Creature | None = None
    """The insect, spider or snail that is the photo's subject, if one is."""

    def public(self) -> dict[str, Any]:
        return super().public() | self.model_dump(mode="json", include={"creature"})


class Lesion(Record, frozen=True):
    id: int
    label: str
    score: float
    boxes: dict[int, Box]
    """By frame index."""


class ClipResult(Result, frozen=True):
    kind: Literal["clip"] = "clip"
    frames: int
    duration: float
    key_frames: tuple[int, ...]
    lesions: tuple[Lesion, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(lesion.label for lesion in self.lesions).most_common())


ScanResult = Annotated[PhotoResult | ClipResult, Field(discriminator="kind")]
SCAN_RESULT: TypeAdapter[PhotoResult | ClipResult] = TypeAdapter(ScanResult)


def ranked(scores: dict[str, float]) -> dict[str, float]:
    return {
        label: round(float(scores[label]), 4) for label in sorted(scores, key=lambda x: -scores[x])
    }
