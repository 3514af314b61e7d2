"""Bayes' rule over the content's table, and the information that a question would bring."""

from collections.abc import Sequence

import numpy as np

from bot.cases.key.evidence import Answers, Chances
from bot.content.loader import content

SLIP = 0.15
"""The share of answers taken to be given at random, so that no one answer rules anything out."""


class Likelihoods:
    """For each question, the chance of each option (columns) under each label (rows)."""

    def __init__(self, labels: Sequence[str]) -> None:
        table = content().table()
        rows = {label: row for row, label in enumerate(table)}
        # A label that only the model has gets the last row, the mean of all others.
        order = [rows.get(label, -1) for label in labels]
        self._options = {name: list(x.options) for name, x in content().questions.items()}
        self._chances: dict[str, Chances] = {}
        for name, options in self._options.items():
            chances = np.array([list(row[name].values()) for row in table.values()])
            chances = np.vstack([chances, chances.mean(0)])[order]
            self._chances[name] = (1 - SLIP) * chances + SLIP / len(options)

    def of(self, question: str, option: str) -> Chances:
        return self._chances[question][:, self._options[question].index(option)]

    def posterior(self, prior: Chances, answers: Answers) -> Chances:
        weights = prior * np.prod([self.of(*answer) for answer in answers.items()], axis=0)
        return np.asarray(weights / weights.sum())

    def information(self, belief: Chances, question: str) -> float:
        """The mutual information of the answer and the label, in bits."""
        chances = self._chances[question]
        return float(belief @ (chances * np.log2(chances / (belief @ chances))).sum(1))
