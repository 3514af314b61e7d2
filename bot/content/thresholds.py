"""The entries of thresholds.toml: what to count, how much is too much, and what helps then."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from bot.content.entries import Entry, Sentence

Unit = Literal["per_hill", "per_square_metre", "percent", "percent_of_leaf"]
Remedy = Literal["treatment", "field_work", "none"]
Amount = Annotated[float, Field(gt=0, le=1000, strict=True)]


class Measure(Entry, frozen=True):
    unit: Unit
    text: Sentence
    """What to do at each hill or place."""
    out_of: Sentence | None = None
    """For `percent`, the question whose answer is 100% of one hill."""

    @model_validator(mode="after")
    def _has_a_whole(self) -> Self:
        if (self.unit == "percent") != (self.out_of is not None):
            raise ValueError("`out_of` goes with the unit `percent`, and with no other")
        return self


class Threshold(Entry, frozen=True):
    stages: tuple[str, ...] = Field(min_length=1)
    measure: str
    level: Amount
    up_to: Amount | None = None
    """The upper end, where the source gives a range. Only `level` decides."""
    source: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.up_to is not None and self.up_to <= self.level:
            raise ValueError("`up_to` must be above `level`")
        return self


class ActionRule(Entry, frozen=True):
    """One problem's. The defaults suit a problem of which nothing is known."""

    remedy: Remedy = "treatment"
    remedy_at: dict[str, Remedy] = Field(default_factory=dict)
    """The stages at which the remedy is another."""
    look_again_days: int = Field(default=7, ge=2, le=14)
    levels: tuple[Threshold, ...] = ()
    """A list, so that an override replaces it whole and no level keeps another's source."""

    @model_validator(mode="after")
    def _one_for_each_stage(self) -> Self:
        stages = [stage for threshold in self.levels for stage in threshold.stages]
        if len(stages) > len(set(stages)):
            raise ValueError("a stage may stand in only one of the `levels`")
        return self

    def remedy_for(self, stage: str | None) -> Remedy:
        return self.remedy_at.get(stage or "", self.remedy)

    def threshold_for(self, stage: str | None) -> Threshold | None:
        return next((x for x in self.levels if stage in x.stages), None)

    @property
    def depends_on_stage(self) -> bool:
        return bool(self.levels or self.remedy_at)
