"""Farmers who answer from the content's own table. They flatter the key."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

from bot.cases.key.asking import second_question
from bot.cases.key.consulting import KeyState, consult
from bot.cases.key.evidence import Evidence
from bot.content.loader import content

Farmer = Callable[[str], str]
"""Gives an option for a question."""


@dataclass(frozen=True)
class Dialogue:
    truth: str
    answers: dict[str, str]
    end: KeyState

    @property
    def right(self) -> bool:
        return self.end.conclusion == self.truth

    @property
    def wrong(self) -> bool:
        return self.end.conclusion not in (None, self.truth)


def simulated_farmer(truth: str, slips: float, rng: random.Random) -> Farmer:
    """Gives the true problem's likeliest answer, but this share of the time any other one."""

    def answer(question: str) -> str:
        usual = content().usual_answer(truth, question)
        others = [option for option in content().questions[question].options if option != usual]
        return rng.choice(others) if rng.random() < slips else usual

    return answer


def varying_farmer(truth: str, slips: float, rng: random.Random) -> Farmer:
    """Meets each sign only as often as the table says, and slips as well."""

    def answer(question: str) -> str:
        row = content().table()[truth][question]
        return rng.choices(list(row), None if rng.random() < slips else list(row.values()))[0]

    return answer


def converse(truth: str, evidence: Evidence, farmer: Farmer, second: bool = False) -> Dialogue:
    """With `second`, the farmer takes up the question that is offered under a diagnosis."""
    answers: dict[str, str] = {}
    state = consult(evidence, answers)
    offered = second_question(state.conclusion, evidence) if second and state.conclusion else None
    while question := offered or state.question:
        answers[question], offered = farmer(question), None
        state = consult(evidence, answers)
    return Dialogue(truth, answers, state)


def close_pairs(odds: float = 5) -> Iterator[tuple[str, str, list[str]]]:
    """Problems that one question at most tells apart by these odds, with that question."""
    known, table = content(), content().table()

    def tells(question: str, one: str, other: str) -> bool:
        option = known.usual_answer(one, question)
        return table[one][question][option] >= odds * table[other][question][option]

    for first, second in combinations(table, 2):
        telling = [x for x in known.questions if tells(x, first, second) or tells(x, second, first)]
        if len(telling) <= 1:
            yield first, second, telling
