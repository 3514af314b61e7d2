"""Which question to ask."""

from collections.abc import Mapping

from bot.cases.key.bayes import Likelihoods
from bot.cases.key.concluding import is_confirmed
from bot.cases.key.evidence import Answers, Chances, Evidence, fits_stage
from bot.content.entries import STAGE, UNKNOWN, Effort
from bot.content.loader import content

MOST_QUESTIONS = 10
MOST_UNKNOWN = 4
LEAST_INFORMATION = 0.02
"""In bits. A question that promises less is not worth a farmer's time."""
CHECK_FROM = 0.4
"""A problem this likely has its own field check asked, which also clears its drastic step."""
COSTS: dict[Effort, float] = {"look": 1.0, "search": 1.1, "pull": 1.3, "test": 2.0}


def next_question(
    likelihoods: Likelihoods,
    belief: Chances,
    ranked: Mapping[str, float],
    evidence: Evidence,
    answers: Answers,
) -> str | None:
    """The one with the most information for its effort, or None when it is time to stop."""
    known = content()
    if len(answers) >= MOST_QUESTIONS or [*answers.values()].count(UNKNOWN) >= MOST_UNKNOWN:
        return None
    settled = {*answers, STAGE} if known.possible_stages(evidence.days_since_planting) else answers
    unasked = [
        name
        for name, question in known.questions.items()
        if name not in settled and not question.not_after.items() & answers.items()
    ]
    bits = {name: likelihoods.information(belief, name) for name in unasked}
    worthwhile = [name for name in unasked if bits[name] >= LEAST_INFORMATION]

    leader, chance = next(iter(ranked.items()))
    if chance >= CHECK_FROM and leader in known.problems and not is_confirmed(leader, answers):
        checks = [x for x in known.problems[leader].confirmed_by if x in unasked]
        worthwhile = [x for x in checks if known.questions[x].effort != "test"] or worthwhile
    if not worthwhile:
        # Nothing rivals the leader, but it still needs a sign of its own.
        worthwhile = [x for x in unasked if x in dict(known.signs_of(leader))]
    return max(worthwhile, key=lambda x: bits[x] / COSTS[known.questions[x].effort], default=None)


def second_question(label: str, evidence: Evidence) -> str | None:
    """What to ask after a diagnosis from the photo, about what the model cannot see."""
    problems = content().problems
    if label not in problems:
        return None
    days = evidence.days_since_planting
    has_look_alike = any(fits_stage(other, days) for other in content().mistaken_for(label))
    return problems[label].second_question if has_look_alike or problems[label].acute else None
