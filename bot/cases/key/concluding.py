"""When the key may name a problem."""

from collections.abc import Mapping

from bot.cases.key.evidence import Answers, Evidence, fits_stage, labels_of
from bot.content.entries import UNKNOWN
from bot.content.loader import content
from inference.labels import HEALTHY

CONCLUDE_FROM = (0.85, 0.75)
"""The chance that a conclusion needs with one sign, which may be a slip, and with more."""
OBVIOUS_FROM = 0.6
"""With a photo this sure of an urgent problem, no answers make the crop healthy."""


def conclusion_of(ranked: Mapping[str, float], evidence: Evidence, answers: Answers) -> str | None:
    """The photo's diagnosis while it stands, or else a likely label whose sign the farmer saw."""
    if pictured := _standing_diagnosis(evidence, answers):
        return pictured
    leader, *rivals = ranked
    signs = len(_signs_seen(leader, answers))
    likely = signs > 0 and ranked[leader] >= CONCLUDE_FROM[signs > 1]
    proven = likely and all(_told_apart(leader, rival, answers) for rival in rivals[:1])
    return leader if proven and is_possible(leader, evidence, answers) else None


def is_possible(label: str, evidence: Evidence, answers: Answers) -> bool:
    """Whether this label may be concluded at all."""
    if label != HEALTHY:
        return fits_stage(label, evidence.days_since_planting)
    two_signs = any(len(_signs_seen(problem, answers)) > 1 for problem in content().problems)
    return not two_signs and not _shows_a_problem(evidence)


def is_confirmed(label: str, answers: Answers) -> bool:
    """Whether an answer showed what the problem's field check looks for."""
    problem = content().problems.get(label)
    questions = problem.confirmed_by if problem else ()
    return any(_is_usual(label, question, answers.get(question)) for question in questions)


def _signs_seen(label: str, answers: Answers) -> frozenset[tuple[str, str]]:
    return content().signs_of(label) & answers.items()


def _told_apart(label: str, rival: str, answers: Answers) -> bool:
    """Whether an answer was this label's and not its rival's. Look-alikes share most signs."""
    return any(
        (answer in content().signs_of(label) or _is_usual(label, *answer))
        and not _is_usual(rival, *answer)
        for answer in answers.items()
    )


def _is_usual(label: str, question: str, option: str | None) -> bool:
    return label in content().table() and content().usual_answer(label, question) == option


def _shows_a_problem(evidence: Evidence) -> bool:
    label = evidence.likeliest
    if label is None or label not in content().problems or label in evidence.rejected:
        return False
    urgent = content().problems[label].urgency in ("high", "highest")
    return evidence.diagnosed or (urgent and evidence.confidence >= OBVIOUS_FROM)


def _standing_diagnosis(evidence: Evidence, answers: Answers) -> str | None:
    label = evidence.likeliest
    if not evidence.diagnosed or label is None or label not in labels_of(evidence):
        return None
    contradicted = any(_contradicts(label, *answer) for answer in answers.items())
    return label if is_possible(label, evidence, answers) and not contradicted else None


def _contradicts(label: str, question: str, option: str) -> bool:
    """Whether the answer is unlike this label, or more like one of its look-alikes."""
    known = content()
    if option == UNKNOWN or label not in known.table() or _is_usual(label, question, option):
        return False
    if (question, option) in known.signs_of(label):
        return any(_is_usual(other, question, option) for other in known.mistaken_for(label))
    chances = known.table()[label][question]
    return chances[option] < max(chances.values()) / 2
