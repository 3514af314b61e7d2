"""Where a case stands: the model's answer, and what people have said since."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel
from sqlite_utils import Database

from bot.cases.field_checks import Inquiry, inquire
from bot.chat.messages import Attachment
from bot.content.advice import NO_PROBLEM, OTHER
from inference.result import Kind, Opinion
from storage import feedback
from storage.cases import Case
from storage.feedback import Basis, Feedback


class Answer(BaseModel, frozen=True):
    opinion: Opinion
    kind: Kind
    files: int
    found: dict[str, int]
    """The model's findings, main one first, each with its count of lesions or photos."""
    picture: Attachment | None
    stills: Attachment | None = None


@dataclass(frozen=True)
class CaseState:
    case: Case
    answer: Answer
    said: Sequence[Feedback]

    @classmethod
    def of(cls, db: Database, case: Case) -> "CaseState":
        answer = Answer.model_validate_json(case.answer or "")
        return cls(case, answer, feedback.of_case(db, case.id))

    @cached_property
    def findings(self) -> dict[str, Basis]:
        """An expert outranks the farmer, who outranks a field check and the model."""
        if verdict := self.latest("review"):
            return {verdict.subject: "expert"}
        found: dict[str, Basis] = dict.fromkeys(self.answer.found, "model")
        if self.inquiry and self.inquiry.conclusion:
            found = {self.inquiry.conclusion: "check"}
        for said in self.said:
            if said.action == "reject":
                found.pop(said.subject, None)
            elif said.action == "confirm":
                found = self._others_that_stay(said, found) | {said.subject: "farmer"}
            elif said.action == "correct":
                others = self._others_that_stay(said, dict(list(found.items())[1:]))
                found = {said.subject: "farmer", **others}
                found[said.subject] = "farmer"
        return found

    @cached_property
    def inquiry(self) -> Inquiry | None:
        if self.answer.opinion.verdict != "unsure":
            return None
        return inquire(self.answer.opinion.candidates, self.check_answers)

    @property
    def check_answers(self) -> dict[str, str]:
        answers: dict[str, str] = {}
        for said in self.said:
            if said.action == "check":
                # A check without a name is the farmer starting over.
                answers = answers | {said.subject: said.detail} if said.subject else {}
        return answers

    @property
    def main_label(self) -> str | None:
        return next(iter(self.findings), None)

    def latest(self, action: str) -> Feedback | None:
        return next((said for said in reversed(self.said) if said.action == action), None)

    def after(self, db: Database, *said: Feedback) -> "CaseState":
        """Store what a person said, unless it repeats their last word, and what follows from it."""
        fresh = [] if list(self.said[-len(said) :]) == list(said) else said
        for entry in fresh:
            feedback.add(db, self.case.id, entry)
        state = CaseState(self.case, self.answer, [*self.said, *fresh])
        feedback.set_findings(db, self.case.id, state.findings)
        return state

    def _others_that_stay(self, said: Feedback, found: dict[str, Basis]) -> dict[str, Basis]:
        """In a case with several problems, a word on one of them leaves the others alone."""
        exclusive = (*NO_PROBLEM, OTHER)
        if len(self.answer.found) < 2 or said.subject in exclusive:
            return {}
        return {label: basis for label, basis in found.items() if label not in exclusive}
