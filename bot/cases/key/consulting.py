"""Where a dialogue stands: its conclusion, or the next question, or what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bot.cases.key.bayes import Likelihoods
from bot.cases.key.evidence import Chances, Evidence, fit_to_age, fits_stage, labels_of, prior
from bot.content.entries import STAGE, UNKNOWN, Effort
from bot.content.loader import content
from inference.labels import HEALTHY

CONCLUDE_FROM = 0.85
MOST_QUESTIONS = 8
MOST_UNKNOWN = 4
LEAST_INFORMATION = 0.03
"""In bits. A question that promises less is not worth a farmer's time."""
OBVIOUS_FROM = 0.6
"""With a photo this sure of a problem, no answers make the crop healthy."""
COSTS: dict[Effort, float] = {"look": 1.0, "search": 1.15, "pull": 1.4, "test": 2.0}
MOST_CANDIDATES = 4
MOST_REASONS = 3

Answers = Mapping[str, str]


@dataclass(frozen=True)
class KeyState:
    candidates: list[str]
    """Still in the running, likeliest first."""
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

    if conclusion := _standing_diagnosis(evidence, answers) or _proven(ranked, evidence, answers):
        place = labels.index(conclusion)
        alone = likelihoods.posterior(age, answers)
        picked_alone = alone[place] >= 2 * np.delete(alone, place).max(initial=0)
        return KeyState(
            [conclusion],
            conclusion,
            reasons=_reasons(likelihoods, belief, place, answers),
            led_by_photo=conclusion == evidence.likeliest and not picked_alone,
            confirmed=_confirmed(conclusion, answers),
            acute=_acute(conclusion, answers),
        )
    candidates = _candidates(ranked, evidence, answers)
    if question := _next_question(likelihoods, belief, ranked, evidence, answers):
        return KeyState(candidates, question=question)
    return KeyState(candidates, safe_advice=_safe_advice(candidates))


def second_question(label: str, evidence: Evidence) -> str | None:
    """What to ask after a diagnosis from the photo, about what the model cannot see."""
    problems = content().problems
    if label not in problems:
        return None
    has_look_alike = any(
        label in other.looks_like and fits_stage(name, evidence.days_since_planting)
        for name, other in problems.items()
    )
    return problems[label].second_question if has_look_alike or problems[label].acute else None


def _standing_diagnosis(evidence: Evidence, answers: Answers) -> str | None:
    label = evidence.likeliest
    if not evidence.diagnosed or label not in labels_of(evidence) or label is None:
        return None
    contradicted = any(_contradicts(label, *answer) for answer in answers.items())
    return label if fits_stage(label, evidence.days_since_planting) and not contradicted else None


def _contradicts(label: str, question: str, option: str) -> bool:
    table = content().table()
    if option == UNKNOWN or label not in table or (question, option) in content().signs_of(label):
        return False
    return table[label][question][option] < max(table[label][question].values()) / 3


def _proven(ranked: Mapping[str, float], evidence: Evidence, answers: Answers) -> str | None:
    """The leader, if it is likely enough and the farmer saw a sign of it: never by elimination."""
    leader, chance = next(iter(ranked.items()))
    seen = content().signs_of(leader) & answers.items()
    return leader if chance >= CONCLUDE_FROM and seen and _open(leader, evidence, answers) else None


def _open(label: str, evidence: Evidence, answers: Answers) -> bool:
    """Whether this label may be concluded at all."""
    if label != HEALTHY:
        return fits_stage(label, evidence.days_since_planting)
    pictured = evidence.likeliest
    if pictured not in (None, HEALTHY, *evidence.rejected) and evidence.confidence >= OBVIOUS_FROM:
        return False
    # Two signs of one problem are no slip of the finger.
    known = content()
    return all(len(known.signs_of(other) & answers.items()) < 2 for other in known.problems)


def _candidates(ranked: Mapping[str, float], evidence: Evidence, answers: Answers) -> list[str]:
    running = [label for label in ranked if _open(label, evidence, answers)][:MOST_CANDIDATES]
    return [label for label in running if ranked[label] >= ranked[running[0]] / 10]


def _next_question(
    likelihoods: Likelihoods,
    belief: Chances,
    ranked: Mapping[str, float],
    evidence: Evidence,
    answers: Answers,
) -> str | None:
    known = content()
    if len(answers) >= MOST_QUESTIONS or [*answers.values()].count(UNKNOWN) >= MOST_UNKNOWN:
        return None
    unasked = [name for name in known.questions if name not in answers]
    if known.possible_stages(evidence.days_since_planting):
        unasked = [name for name in unasked if name != STAGE]
    leader, chance = next(iter(ranked.items()))
    if chance >= CONCLUDE_FROM:
        # Only a sign is missing.
        telling = {question for question, _ in known.signs_of(leader)}
        unasked = [name for name in unasked if name in telling] or unasked
    bits = {name: likelihoods.information(belief, name) for name in unasked}
    worthwhile = [name for name in unasked if bits[name] >= LEAST_INFORMATION]
    return max(worthwhile, key=lambda x: bits[x] / COSTS[known.questions[x].effort], default=None)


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


def _confirmed(label: str, answers: Answers) -> bool:
    problem = content().problems.get(label)
    questions = problem.confirmed_by if problem else ()
    return any(answers.get(x) == content().usual_answer(label, x) for x in questions)


def _acute(label: str, answers: Answers) -> bool:
    problem = content().problems.get(label)
    return bool(problem and problem.acute.items() & answers.items())


def _safe_advice(candidates: Sequence[str]) -> list[str]:
    problems = content().problems
    advised = {step for label in candidates if label in problems for step in problems[label].now}
    return [
        precaution.text
        for precaution in content().precautions.values()
        if (precaution.always or precaution.text in advised)
        and not set(precaution.harms) & set(candidates)
    ]
