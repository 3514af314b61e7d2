"""Buttons for naming a problem: the likeliest few, and all of them in groups."""

from collections.abc import Callable
from dataclasses import replace

from bot.cases import actions
from bot.cases.key import consult
from bot.cases.state import CaseState
from bot.chat.cards.parts import Rows
from bot.chat.messages import Button, in_rows
from bot.content.language import _
from bot.content.loader import content
from bot.content.names import name_of

MakeButton = Callable[[str, str], Button]
"""Is given the words on a button, and the id of its label or group."""


def likeliest(state: CaseState) -> list[str]:
    """By the key, where it knows more than the photo's scores do, and then by those."""
    opinion, evidence = state.assessment.opinion, state.evidence
    others = replace(evidence, rejected=evidence.rejected.union(state.findings))
    informed = state.answers or evidence.creature
    candidates = consult(others, state.answers).candidates if informed else ()
    return list(dict.fromkeys([*candidates, *(opinion.scores if opinion else ())]))


def grouped(state: CaseState, group: str, choose: MakeButton, open_group: MakeButton) -> Rows:
    """One group's problems or, without one, the groups and the labels that are in none."""
    problems = content().problems
    if group:
        members = sorted((x for x in problems if problems[x].group == group), key=name_of)
        return in_rows((choose(name_of(label), label) for label in members), 1)
    groups = (open_group(f"{x.icon} {_(x.name)}", name) for name, x in content().groups.items())
    others = (choose(name_of(x), x) for x in actions.labels(state) if x not in problems)
    return [*in_rows(groups, 1), *in_rows(others, 2)]
