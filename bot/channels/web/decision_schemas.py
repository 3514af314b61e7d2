"""The bodies of the routes that lead from a problem's name to a decision."""

from typing import Self

from pydantic import BaseModel, Field

from bot.cases import counting
from bot.cases.deciding import Decision
from bot.cases.guidance import Guidance
from bot.chat.cards import count as count_cards
from bot.chat.cards import decision as decision_cards
from bot.content.language import _
from bot.content.layout import paragraphs
from bot.content.loader import content
from bot.content.thresholds import Threshold, Unit
from storage.follow_ups import Outcome


class FieldCount(BaseModel, extra="forbid", strict=True):
    """It has either `samples` or `total`."""

    stage: str | None = Field(default=None, description="Needed unless it is known already.")
    out_of: int | None = Field(default=None, description="Needed for the unit `percent`.")
    samples: list[int] | None = Field(default=None, description="One number for each place.")
    total: int | None = Field(
        default=None, description="Their sum or, for `percent_of_leaf`, their mean."
    )


class FollowUp(BaseModel, extra="forbid"):
    outcome: Outcome


class ThresholdView(BaseModel):
    level: float = Field(description="A figure at or over this reaches the threshold.")
    up_to: float | None = Field(description="The upper end, where the source gives a range.")
    unit: Unit
    source: str
    places: int = Field(description="How many hills or places to count.")
    instructions: str
    out_of: str | None = Field(description="The question that a count's `out_of` answers.")

    @classmethod
    def of(cls, threshold: Threshold) -> Self:
        measure = content().measures[threshold.measure]
        return cls(
            level=threshold.level,
            up_to=threshold.up_to,
            unit=measure.unit,
            source=threshold.source,
            places=counting.places(measure.unit),
            instructions=count_cards.instructions(measure),
            out_of=measure.out_of and _(measure.out_of),
        )


class DecisionView(BaseModel):
    problem: str
    stage: str | None
    threshold: ThresholdView | None = Field(description="Null where none is known.")
    figure: float | None = Field(description="Today's count, in the threshold's unit.")
    decision: Decision | None = Field(description="Null until the stage or the count is given.")
    text: str | None
    look_again_days: int

    @classmethod
    def of(cls, guidance: Guidance) -> Self:
        decision, text = guidance.decision, None
        if decision:
            headline = _(decision_cards.HEADLINES[decision][1])
            text = paragraphs(headline, decision_cards.reasons(guidance, decision))
        return cls(
            problem=guidance.label,
            stage=guidance.stage,
            threshold=ThresholdView.of(guidance.threshold) if guidance.threshold else None,
            figure=guidance.count.figure if guidance.count else None,
            decision=decision,
            text=text,
            look_again_days=guidance.rule.look_again_days,
        )
