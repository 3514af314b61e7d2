"""What people may do to a case. Each gives the events that it adds, which may be none."""

from collections.abc import Sequence

from bot.cases.assessment import Assessment
from bot.cases.key import fits_stage
from bot.cases.state import CaseState, Conclusion
from bot.content.loader import content
from bot.content.names import OTHER
from inference.labels import HEALTHY, NOT_RICE
from storage.events import Event

Events = Sequence[Event]


class NotAllowed(Exception):
    """The case is in no state for this, or the label, question or option does not exist."""


def labels(state: CaseState) -> list[str]:
    """All that the case may be called, an operator's own classes included."""
    opinion = state.assessment.opinion
    known = (HEALTHY, *content().problems, *(opinion.scores if opinion else ()), OTHER, NOT_RICE)
    return list(dict.fromkeys(known))


def pick(state: CaseState, label: str, instead_of: int = 0) -> Events:
    """The farmer says what it is, in place of the finding at that position."""
    _require(label in labels(state))
    before = list(state.unreviewed_findings)
    replaced = before[instead_of] if instead_of < len(before) else ""
    if label == replaced:
        return confirm(state, label)
    ours = {state.concluded} if state.concluded else state.assessment.found.keys()
    if {label} == ours:
        return [Event("confirm", label)]
    return [Event("correct", label, replaced)]


def confirm(state: CaseState, *found: str) -> Events:
    """Accept these findings, or take back their rejection."""
    before = state.unreviewed_findings
    _require(all(label in before or label in state.assessment.found for label in found))
    return [Event("confirm", label) for label in found if before.get(label) != "farmer"]


def reject(state: CaseState, label: str) -> Events:
    _require(label in state.assessment.found)
    return [Event("reject", label)] if label in state.unreviewed_findings else []


def answer(state: CaseState, question: str, option: str) -> Events:
    asked = content().questions.get(question)
    _require(asked is not None and option in asked.options and not state.is_judged)
    return [] if state.answers.get(question) == option else [Event("answer", question, option)]


def go_back(state: CaseState) -> Events:
    """Undo the last answer or, before the first, the farmer's asking for the key."""
    _require(can_go_back(state))
    return [Event("undo" if state.answers else "leave_key")]


def can_go_back(state: CaseState) -> bool:
    return not state.is_judged and (bool(state.answers) or state.doubted is not None)


def start_key(state: CaseState, doubt_findings: bool) -> Events:
    _require(state.verdict is None)
    doubted = {*(state.doubted or ()), *(state.findings if doubt_findings else ())}
    return [Event("start_key", " ".join(sorted(doubted)))]


def split(state: CaseState) -> Events:
    _require(can_split(state))
    return [Event("split")]


def can_split(state: CaseState) -> bool:
    """Whether the photos that were added last can still become a case of their own."""
    if len(state.assessments) < 2 or (state.is_judged and state.assessment in state.seen.values()):
        return False
    return bool(state.assessment.scans.keys() - state.assessments[-2].scans.keys())


def reassess(state: CaseState, assessment: Assessment) -> Events:
    """For a crop of another age. What a person said stands, as does a conclusion that fits it."""
    stands = state.is_judged or (
        state.concluded and fits_stage(state.concluded, assessment.crop_days)
    )
    if stands or assessment.crop_days == state.assessment.crop_days:
        return []
    return [Event("reassess", detail=assessment.model_dump_json(exclude_defaults=True))]


def review(state: CaseState, label: str, expert_id: int, awaited: bool = False) -> Events:
    """The same verdict counts anew only if the farmer has awaited one since."""
    _require(label in labels(state))
    repeated = state.is_reviewed_as(label) and not awaited
    return [] if repeated else [Event("review", label, author_id=expert_id)]


def withdraw_review(state: CaseState, expert_id: int) -> Events:
    return [Event("unreview", author_id=expert_id)] if state.verdict else []


def conclude(state: CaseState) -> Events:
    """The key's own step, which follows whatever has made it sure."""
    if not (key := state.key) or not key.conclusion:
        return []
    why = Conclusion.model_validate(key, from_attributes=True)
    return [Event("conclude", key.conclusion, why.model_dump_json(exclude_defaults=True))]


def _require(condition: bool) -> None:
    if not condition:
        raise NotAllowed
