"""Where a dialogue stands: its conclusion, or the next question, or what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bot.cases.key.asking import next_question
from bot.cases.key.bayes import Likelihoods
from bot.cases.key.concluding import conclusion_of, is_confirmed, is_possible
from bot.cases.key.evidence import Answers, Chances, Evidence, fit_to_age, labels_of, prior
from bot.content.loader import content

MOST_CANDIDATES = 4
MOST_REASONS = 3


@dataclass(frozen=True)
class KeyState:
    candidates: list[str]
    """Still in the running, likeliest first. Empty while nothing stands out."""
    conclusion: str | None = None
    question: str | None = None
    """None with no conclusion means that it ended unsettled."""
    reasons: Sequence[tuple[str, str]] = ()
    """The questions and options that did most for the conclusion."""
    led_by_photo: bool = False
    """The answers alone would not have picked the conclusion, so it must not teach the model."""
    confirmed: bool = False
    """An answer showed what the conclusion's field check looks for."""
    acute: bool = False
    safe_advice: Sequence[str] = ()
    """When it ends unsettled: sentences that harm none of the candidates."""


def consult(evidence: Evidence, answers: Answers) -> KeyState:
    """Answers that the content no longer has are passed over."""
    questions = content().questions
    answers = {q: x for q, x in answers.items() if q in questions and x in questions[q].options}
    labels = labels_of(evidence)
    if not labels:
        return KeyState([])
    likelihoods = Likelihoods(labels)
    age = fit_to_age(evidence.days_since_planting, labels)
    belief = likelihoods.posterior(prior(evidence, labels) * age, answers)
    ranked = {labels[i]: float(belief[i]) for i in np.argsort(-belief, kind="stable")}

    if conclusion := conclusion_of(ranked, evidence, answers):
        place = labels.index(conclusion)
        alone = likelihoods.posterior(age, answers)
        picked_alone = alone[place] >= 2 * np.delete(alone, place).max(initial=0)
        return KeyState(
            [conclusion],
            conclusion,
            reasons=_reasons(likelihoods, belief, place, answers),
            led_by_photo=conclusion == evidence.likeliest and not picked_alone,
            confirmed=is_confirmed(conclusion, answers),
            acute=_acute(conclusion, answers),
        )
    candidates = _candidates(ranked, evidence, answers)
    if question := next_question(likelihoods, belief, ranked, evidence, answers):
        return KeyState(candidates, question=question)
    return KeyState(candidates, safe_advice=_safe_advice(candidates))


def _candidates(ranked: Mapping[str, float], evidence: Evidence, answers: Answers) -> list[str]:
    if max(ranked.values()) < 2 / len(ranked):
        return []
    running = [label for label in ranked if is_possible(label, evidence, answers)][:MOST_CANDIDATES]
    return [label for label in running if ranked[label] >= ranked[running[0]] / 10]


def _reasons(
    likelihoods: Likelihoods, belief: Chances, place: int, answers: Answers
) -> list[tuple[str, str]]:
    """The answers that favour the conclusion over the rivals that they removed."""
    favour = {}
    for answer in answers.items():
        chances = likelihoods.of(*answer)
        rivals = np.delete(belief / chances, place)
        if rivals.size and chances[place] * rivals.sum() >= 1.5 * rivals @ np.delete(
            chances, place
        ):
            favour[answer] = chances[place] / chances.mean()
    # Two options may share a clause, such as "there are no spots".
    questions = content().questions
    ranked = sorted(favour, key=favour.__getitem__, reverse=True)
    by_clause = {questions[question].options[x].because: (question, x) for question, x in ranked}
    return list(by_clause.values())[:MOST_REASONS]


def _acute(label: str, answers: Answers) -> bool:
    problem = content().problems.get(label)
    return bool(problem and problem.acute.items() & answers.items())


def _safe_advice(candidates: Sequence[str]) -> list[str]:
    problems = content().problems
    advised = {step for label in candidates if label in problems for step in problems[label].now}
    return [
        precaution.text
        for precaution in content().precautions.values()
        if precaution.text in advised and not set(precaution.harms) & set(candidates)
    ]
