"""A case's state, as a pure function of its events. Cards, reports and retraining read only it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from pydantic import BaseModel

from bot.cases.assessment import Assessment
from bot.cases.key import Evidence, KeyState, consult, second_question
from bot.content.loader import content
from bot.content.names import NO_PROBLEM, OTHER
from storage.events import Basis, Event

Findings = Mapping[str, Basis]
"""The main one first."""


class Conclusion(BaseModel, frozen=True):
    """The key's. It is an event of its own, so that editing the key changes no old case."""

    reasons: tuple[tuple[str, str], ...] = ()
    led_by_photo: bool = False
    confirmed: bool = False
    """An answer showed what the advice would ask the farmer to check."""
    acute: bool = False


@dataclass(frozen=True)
class CaseState:
    assessments: tuple[Assessment, ...] = ()
    """One for the first files, and one more each time that photos were added."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """To the key's questions, in order."""
    doubted: frozenset[str] | None = None
    """What the farmer turned down in asking for the key, if they did."""
    concluded: str | None = None
    conclusion: Conclusion = field(default_factory=Conclusion)
    claims: Findings | None = None
    """The findings as the farmer's taps have left them."""
    claims_before_key: Findings | None = None
    corrections: frozenset[str] = frozenset()
    farmer_agreed: bool | None = None
    """With the model's own label."""
    verdict: str | None = None
    """An expert's."""
    note: str | None = None
    """What an expert added to that verdict."""
    seen: Mapping[Basis, Assessment] = field(default_factory=dict)
    """What was on the card when each last spoke."""
    revision: int = 0
    """A farmer's button carries this, so that a tap on an outdated card can be told."""
    review_revision: int = 0
    """The same for an expert's, which a farmer's taps do not outdate."""

    @property
    def assessment(self) -> Assessment:
        return self.assessments[-1]

    @cached_property
    def findings(self) -> Findings:
        """An expert outranks the farmer, who outranks the key, which outranks the model."""
        if self.verdict:
            return {self.verdict: "expert"}
        return self.unreviewed_findings

    @property
    def unreviewed_findings(self) -> Findings:
        if self.claims is not None:
            return self.claims
        if self.concluded:
            unaided = self.conclusion.led_by_photo and not self.conclusion.reasons
            return {self.concluded: "model" if unaided else "check"}
        return {} if self.uses_key else dict.fromkeys(self.assessment.found, "model")

    @property
    def main_label(self) -> str | None:
        return next(iter(self.findings), None)

    @property
    def is_judged(self) -> bool:
        """The farmer or an expert has said what it is."""
        return self.verdict is not None or self.claims is not None

    @property
    def shown(self) -> Assessment:
        """The files that the main finding is about, which leaves out any that came after it."""
        basis = self.findings[self.main_label] if self.main_label else "model"
        return self.seen.get(basis, self.assessment)

    def is_reviewed_as(self, label: str | None) -> bool:
        """Whether this is the verdict, and no photo has come since."""
        return label is not None and self.verdict == label and self.shown == self.assessment

    def conclusion_for(self, label: str) -> Conclusion:
        """What the key found out about this label, which is nothing unless it concluded it."""
        return self.conclusion if self.concluded == label else Conclusion()

    def teaches_up_to(self, label: str) -> int:
        """The id of the last scan that may be trained on with this finding, or 0."""
        basis = self.findings[label]
        if basis == "model" or (basis == "check" and self.conclusion.led_by_photo):
            return 0
        return max(self.seen[basis].scans, default=0)

    @property
    def uses_key(self) -> bool:
        return bool(self.answers) or self.doubted is not None or self.assessment.needs_key

    @property
    def evidence(self) -> Evidence:
        seen, creature = self.assessment, self.assessment.creature
        return Evidence(
            scores=seen.scores,
            confidence=seen.opinion.confidence if seen.opinion and seen.scores else 0,
            days_since_planting=seen.crop_days,
            creature=(creature.group, creature.confidence) if creature else None,
            rejected=self.doubted or frozenset(),
            diagnosed=len(seen.found) == 1,
        )

    @cached_property
    def key(self) -> KeyState | None:
        """Where the key stands, while nothing has settled the case."""
        if self.is_judged or self.concluded or not self.uses_key:
            return None
        return consult(self.evidence, self.answers)

    @property
    def second_question(self) -> str | None:
        """One that could overturn a photo's diagnosis, or show that a problem is acute."""
        label = self.main_label
        if label is None or len(self.findings) > 1 or self.is_judged:
            return None
        problem = content().problems.get(label)
        if self.concluded and not (problem and problem.acute):
            return None
        question = second_question(label, self.evidence)
        return None if question in self.answers else question


def state_of(events: Iterable[Event]) -> CaseState:
    return reduce(after, events, CaseState())


def after(state: CaseState, event: Event) -> CaseState:
    changed = _changed(state, event)
    for_experts = event.action in ("result", "split", "review", "unreview")
    return replace(
        changed, revision=state.revision + 1, review_revision=state.review_revision + for_experts
    )


def _changed(state: CaseState, event: Event) -> CaseState:
    subject = event.subject
    match event.action:
        case "result":
            added = Assessment.model_validate_json(event.detail)
            return replace(state, assessments=(*state.assessments, added))
        case "split":  # The photos that were added last showed another plant.
            outdated = state.seen.get("farmer") == state.assessment
            earlier_claims = None if outdated else state.claims_before_key
            rest = replace(state, assessments=state.assessments[:-1], concluded=None)
            return replace(rest, claims_before_key=earlier_claims)
        case "reassess":  # The same files, in a crop of another age.
            again = Assessment.model_validate_json(event.detail)
            return replace(state, assessments=(*state.assessments[:-1], again), concluded=None)
        case "answer":
            earlier = {x: y for x, y in state.answers.items() if x != subject}
            return replace(state, answers=earlier | {subject: event.detail}, concluded=None)
        case "undo":
            return replace(state, answers=dict(list(state.answers.items())[:-1]), concluded=None)
        case "start_key":
            fresh = replace(state, answers={}, concluded=None, claims_before_key=state.claims)
            return replace(fresh, claims=None, doubted=frozenset(subject.split()))
        case "leave_key":
            return replace(state, claims=state.claims_before_key, doubted=None, concluded=None)
        case "conclude":
            conclusion = Conclusion.model_validate_json(event.detail)
            return replace(_seen_by(state, "check"), concluded=subject, conclusion=conclusion)
        case "confirm" | "correct" | "reject":
            return _with_claim(_seen_by(state, "farmer"), event)
        case "review":
            note = state.note if subject == state.verdict else None
            return replace(_seen_by(state, "expert"), verdict=subject, note=note)
        case "unreview":
            return replace(state, verdict=None, note=None)
        case "note":
            return replace(state, note=event.detail)
        case _:  # A field check of 0.3.0. What it concluded is the next event.
            return state


def _seen_by(state: CaseState, basis: Basis) -> CaseState:
    return replace(state, seen={**state.seen, basis: state.assessment})


def _with_claim(state: CaseState, event: Event) -> CaseState:
    """In a case with several problems, a word on one of them leaves the others alone."""
    label, before = event.subject, dict(state.unreviewed_findings)
    exclusive = {*NO_PROBLEM, OTHER}
    several = len(state.assessment.found) > 1 and not exclusive & {label, *before}
    corrections = state.corrections
    claims: dict[str, Basis]
    if event.action == "reject":
        claims = {x: basis for x, basis in before.items() if x != label}
    elif event.action == "confirm":
        claims, corrections = (before if several else {}) | {label: "farmer"}, corrections - {label}
    else:
        replaced = event.detail or next(iter(before), label)
        renamed = {label if x == replaced else x: basis for x, basis in before.items()}
        claims, corrections = (
            (renamed if several else {}) | {label: "farmer"},
            corrections | {label},
        )
    ours = state.assessment.opinion.label if state.assessment.opinion else None
    untouched = ours is None or claims.get(ours) == "model"
    agreed = state.farmer_agreed if untouched else ours in claims
    return replace(state, claims=claims, corrections=corrections, farmer_agreed=agreed)
