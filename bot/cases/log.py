"""Reads a case from its log, and appends to it. Only `record` writes what follows from the log."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from sqlite_utils import Database

from bot.cases import actions
from bot.cases.state import CaseState, after, state_of
from storage import cases, events
from storage.events import Event, Finding


@dataclass(frozen=True)
class Case:
    row: cases.Case
    state: CaseState

    @property
    def id(self) -> int:
        return self.row.id


def load(db: Database, case_id: int | None) -> Case | None:
    """None if it is gone, or has had no answer yet."""
    row = cases.get(db, case_id)
    if row is None or row.answered is None:
        return None
    return Case(row, state_of(events.of_case(db, row.id)))


def record(db: Database, case: Case, happened: Iterable[Event]) -> Case:
    """Reports and retraining query the copy of the state that this keeps in SQL."""
    added = list(happened)
    state = reduce(after, added, case.state)
    for conclusion in actions.conclude(state):
        added.append(conclusion)
        state = after(state, conclusion)
    for event in added:
        events.add(db, case.id, event)
    events.set_findings(db, case.id, stored_findings(state))
    opinion = state.assessment.opinion
    cases.update(
        db,
        case.id,
        verdict=opinion and opinion.verdict,
        label=opinion and opinion.label,
        confidence=opinion and opinion.confidence,
        farmer_agreed=state.farmer_agreed,
    )
    return Case(case.row, state)


def stored_findings(state: CaseState) -> list[Finding]:
    return [
        Finding(label, basis, label == state.main_label, state.teaches_up_to(label))
        for label, basis in state.findings.items()
    ]
