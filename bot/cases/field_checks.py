"""Narrows an unsure answer down with questions that a farmer can settle in the field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.content.advice import ADVICE

ANSWERS = ("yes", "no")


@dataclass(frozen=True)
class Inquiry:
    remaining: list[str]
    conclusion: str | None
    next_check: str | None


def inquire(candidates: Sequence[str], answers: Mapping[str, str]) -> Inquiry:
    """Only an answer that points to a label concludes it: the truth may be none of them."""
    remaining, pointed_to = list(candidates), set[str]()
    for name, answer in answers.items():
        if check := ADVICE.checks.get(name):
            backed, ruled_out = (check.yes, check.no) if answer == "yes" else (check.no, check.yes)
            remaining = [label for label in remaining if label not in ruled_out]
            pointed_to.update(backed)
    remaining = [label for label in remaining if label in pointed_to] or remaining
    if len(remaining) == 1 and remaining[0] in pointed_to:
        return Inquiry(remaining, remaining[0], None)
    return Inquiry(remaining, None, _best_check(remaining, answers))


def _best_check(remaining: Sequence[str], answers: Mapping[str, str]) -> str | None:
    unasked = {name: check for name, check in ADVICE.checks.items() if name not in answers}
    top_two = set(remaining[:2])
    for name, check in unasked.items():
        if top_two & set(check.yes) and top_two & set(check.no):
            return name
    own_checks = (ADVICE.problems[label].check for label in remaining if label in ADVICE.problems)
    return next((name for name in own_checks if name in unasked), None)
