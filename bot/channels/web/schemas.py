"""The bodies that the HTTP API takes and gives. The OpenAPI document is derived from them."""

from typing import Self

from pydantic import BaseModel, Field

from bot.cases.state import CaseState
from bot.content.language import _
from bot.content.loader import content
from bot.content.names import OTHER
from inference.labels import NOT_RICE
from inference.result import ClipResult, PhotoResult
from storage.tallies import Count


class Judgement(BaseModel, extra="forbid"):
    label: str


class KeyAnswer(BaseModel, extra="forbid"):
    question: str
    option: str


class Option(BaseModel):
    id: str
    text: str


class Question(Option):
    options: list[Option]

    @classmethod
    def named(cls, name: str) -> Self:
        question = content().questions[name]
        options = [Option(id=x, text=_(option.text)) for x, option in question.options.items()]
        return cls(id=name, text=_(question.text), options=options)


class CaseView(BaseModel):
    conclusion: str | None = Field(description="A problem's id, or `healthy`.")
    question: Question | None = Field(description="Null once there is nothing more to ask.")
    answers: str = Field(description="The path to which answers are posted.")

    @classmethod
    def of(cls, state: CaseState, stem: str) -> Self:
        if state.key:
            asked = state.key.question
        else:
            asked = None if state.concluded else state.second_question
        return cls(
            conclusion=None if state.main_label in (OTHER, NOT_RICE) else state.main_label,
            question=Question.named(asked) if asked else None,
            answers=f"/api/scans/{stem}/answers",
        )


class Scanned(BaseModel, frozen=True):
    """What a result gains over HTTP."""

    file: str
    output: str
    feedback: str
    case: CaseView
    decision: str = Field(description="The path that says whether the problem is worth money.")
    follow_up: str = Field(description="The path to which the outcome is posted.")


class ScannedPhoto(Scanned, PhotoResult, frozen=True):
    pass


class ScannedClip(Scanned, ClipResult, frozen=True):
    pass


class Findings(BaseModel):
    findings: list[str]


class Report(BaseModel):
    days: int
    cases: int
    confirmed: int
    undecided: int
    by_label: dict[str, Count]


class KeyTable(BaseModel):
    problems: dict[str, dict[str, dict[str, float]]] = Field(
        description="For each problem and question, the chance of each option."
    )


class Health(BaseModel):
    ready: bool


class Failure(BaseModel):
    error: str = Field(description="The cause, in a sentence.")
