"""How the photo model has fared against experts' verdicts here."""

from collections import Counter
from dataclasses import dataclass

from sqlite_utils import Database

from inference.intervals import wilson
from inference.labels import NOT_RICE
from storage import activity

MOST_CASES = 500
"""The latest verdicts, since older ones were on older models."""
MILESTONES = (50, 150, 300)
"""Of reviewed photos. Each brought a clear gain in the simulations of docs/learning.md."""


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.part, self.whole)


@dataclass(frozen=True)
class Record:
    diagnosed: Share
    right: Share
    """Of its diagnoses."""
    guessed_right: Share
    """Of its best guesses, whether it was sure or not."""
    confusions: list[tuple[str, str, int]]
    """What it was, what the model took it for, and how often. Commonest first."""


def record(db: Database, sampled: bool) -> Record:
    """Only the random sample gives fair shares, as other reviews lean to hard cases."""
    rows = activity.latest_reviewed(db, MOST_CASES, sampled)
    diagnoses = [x["said"] == x["truth"] for x in rows if x["verdict"] == "diagnosis"]
    guesses = [
        (x["truth"], NOT_RICE if x["verdict"] == NOT_RICE else x["said"])
        for x in rows
        if x["verdict"] != "retake"
    ]
    wrong = Counter((truth, said) for truth, said in guesses if truth != said)
    return Record(
        diagnosed=Share(len(diagnoses), len(rows)),
        right=Share(sum(diagnoses), len(diagnoses)),
        guessed_right=Share(len(guesses) - wrong.total(), len(guesses)),
        confusions=[(*pair, count) for pair, count in wrong.most_common()],
    )
