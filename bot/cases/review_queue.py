"""Which cases an expert should see, and how urgently."""

from sqlite_utils import Database

from bot.cases.log import Case
from bot.cases.state import CaseState
from bot.content.names import is_urgent
from storage import reviews

SAMPLE_EVERY = 20
"""One case in this many goes to review whatever it shows, to measure accuracy without bias."""


def consider(db: Database, case: Case) -> None:
    """Queue the case, with how much a verdict would teach and whether it is in the sample."""
    opinion = case.state.assessment.opinion
    if opinion is None:
        doubt = 0.0
    elif case.state.farmer_agreed is False or case.state.doubted:
        doubt = opinion.confidence
    else:
        doubt = 1 - opinion.confidence if opinion.verdict == "unsure" else 0
    reviews.suggest(db, case.id, doubt, opinion is not None and case.id % SAMPLE_EVERY == 0)


def urgent_suspect(state: CaseState) -> str | None:
    suspects = state.findings or (state.key.candidates[:3] if state.key else ())
    return next(filter(is_urgent, suspects), None)
