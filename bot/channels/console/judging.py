"""Verdicts from the console. Each names the revision of the case that its author saw."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, Field

from bot.cases import log
from bot.cases.log import Case
from bot.chat import verdicts
from bot.chat.context import Context

Seen = Annotated[str, Field(pattern=r"^[0-9]{1,15}\.[0-9]{1,9}$")]
"""A case's id and its revision, with a dot between them."""


class Undo(BaseModel):
    judged: list[Seen] = []


def seen(case: Case) -> Seen:
    return f"{case.id}.{case.state.review_revision}"


def if_unchanged(context: Context, shown: Seen) -> Case | None:
    """None if photos or a verdict have come since, or the farmer has erased it."""
    case = log.load(context.db, int(shown.partition(".")[0]))
    return case if case and seen(case) == shown else None


def judge(context: Context, shown: Seen, label: str, expert_id: int) -> Seen | None:
    """The case as the verdict left it, by which it can be undone."""
    case = if_unchanged(context, shown)
    return seen(verdicts.give_verdict(context, case, label, expert_id)) if case else None


def undo(context: Context, judged: Iterable[Seen], expert_id: int) -> int:
    undone = 0
    for shown in judged:
        if (case := if_unchanged(context, shown)) and case.state.verdict:
            verdicts.undo_verdict(context, case, expert_id)
            undone += 1
    return undone


def withdraw(context: Context, shown: Seen, expert_id: int) -> bool:
    if case := if_unchanged(context, shown):
        verdicts.withdraw_verdict(context, case, expert_id)
    return case is not None
