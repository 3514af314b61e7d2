"""The outcome of a retraining, which the server reports without loading the training code."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from inference.models.registry import Role

Reason = Literal[
    "promoted", "too_few", "no_reference", "no_gain", "inconsistent", "class_worse", "forgets"
]
FEWEST_NEW = 20
"""Retraining is skipped until this many cases are new."""


@dataclass(frozen=True)
class Decision:
    reason: Reason
    cases: int = 0
    before: float = 0
    after: float = 0
    """The live model's score on the local cases, and the candidate's."""
    label: str = ""
    """The class that got worse."""
    version: str = ""


DECISIONS = TypeAdapter(dict[Role, Decision])
