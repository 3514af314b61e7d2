"""Reads advice.toml."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import BaseModel, model_validator

from bot.content.language import N_, _
from inference.labels import HEALTHY, NOT_RICE, display_name

Urgency = Literal["low", "medium", "high", "highest"]
OTHER = "other"
"""A person's word that the problem is none of our labels."""
NO_PROBLEM = (HEALTHY, NOT_RICE)
_PLAIN_NAMES = {HEALTHY: N_("Healthy"), NOT_RICE: N_("Not rice"), OTHER: N_("Something else")}


class Check(BaseModel, frozen=True, extra="forbid"):
    question: str
    yes: tuple[str, ...]
    no: tuple[str, ...] = ()


class Problem(BaseModel, frozen=True, extra="forbid"):
    name: str
    urgency: Urgency
    now: tuple[str, ...]
    drastic: str | None = None
    caution: str | None = None
    check: str
    signs: str
    cause: str
    next_season: str
    source: str


class Advice(BaseModel, frozen=True, extra="forbid"):
    problems: dict[str, Problem]
    checks: dict[str, Check]

    @model_validator(mode="after")
    def _each_problem_has_its_check(self) -> Self:
        for label, problem in self.problems.items():
            if problem.check not in self.checks or label not in self.checks[problem.check].yes:
                raise ValueError(f"{label} needs a check that lists it under `yes`")
        return self

    def sentences(self) -> Iterator[str]:
        """Everything here that needs translating."""
        for entry in self.problems.values():
            yield from (entry.name, *entry.now, entry.signs, entry.cause, entry.next_season)
            yield from filter(None, (entry.drastic, entry.caution))
        yield from (check.question for check in self.checks.values())


ADVICE = Advice.model_validate(
    tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
)


def name_of(label: str) -> str:
    problem = ADVICE.problems.get(label)
    return _(problem.name if problem else _PLAIN_NAMES.get(label) or display_name(label))


def urgency_rank(label: str) -> int:
    """Higher is more urgent; 0 where we have no advice."""
    problem = ADVICE.problems.get(label)
    return 1 + get_args(Urgency).index(problem.urgency) if problem else 0


def is_urgent(label: str) -> bool:
    return label in ADVICE.problems and ADVICE.problems[label].urgency in ("high", "highest")


def picture_words() -> dict[str, str]:
    """What the scanner writes on pictures, in the current language."""
    verdicts = {"unsure": _("Not sure"), "retake": _("Please try again")}
    return verdicts | {label: name_of(label) for label in (*ADVICE.problems, *_PLAIN_NAMES)}
