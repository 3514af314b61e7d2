"""The trials of `paddyscan evaluate dialogue`."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from bot.cases.key.evidence import Evidence
from bot.cases.key.simulation import Farmer, converse, simulated_farmer, varying_farmer
from bot.content.loader import content
from inference.labels import HEALTHY
from inference.pipelines.album import is_usable
from inference.result import PhotoResult

Case = tuple[str, Evidence]
"""The true label, and what the model saw."""
Figures = dict[str, float]


def evidence_of(result: PhotoResult) -> Evidence:
    """After a photo that cannot be judged, the farmer describes the problem without it."""
    creature = (result.creature.group, result.creature.confidence) if result.creature else None
    if not is_usable(result):
        return Evidence(creature=creature)
    diagnosed = result.verdict == "diagnosis"
    return Evidence(result.scores, result.confidence, creature=creature, diagnosed=diagnosed)


def run_trials(photos: Sequence[Case], slips: float, dialogues: int) -> dict[str, Figures]:
    rng = random.Random(0)

    def trial(
        cases: Sequence[Case],
        farmer: Callable[[str, float, random.Random], Farmer] = simulated_farmer,
        second: bool = False,
    ) -> Figures:
        repeated = [*cases] * math.ceil(dialogues / len(cases))
        held = [converse(x, seen, farmer(x, slips, rng), second) for x, seen in repeated]
        return {
            "right": fmean(x.right for x in held),
            "wrong": fmean(x.wrong for x in held),
            "questions": fmean(len(x.answers) for x in held),
            "dialogues": len(held),
        }

    trials = {
        "photos": trial(photos),
        "photos, signs that vary": trial(photos, varying_farmer),
        "no photo": trial([(label, Evidence()) for label in content().table()]),
    }
    for verdict, diagnosed in (("unsure", False), ("diagnosed", True)):
        seen = [x for _, x in photos if x.scores and x.diagnosed == diagnosed]
        for kind, alike in (("look-alike", True), ("any photo", False)):
            if cases := _misleading(seen, alike, dialogues, rng):
                trials[f"lacking, {kind}, {verdict}"] = trial(cases, second=True)
    return trials


def _misleading(
    photos: Sequence[Evidence], alike: bool, count: int, rng: random.Random
) -> list[Case]:
    """Each problem that the model lacks, equally often, with a photo of something else."""
    pools = {
        label: pool
        for label, problem in content().problems.items()
        if not any(label in x.scores for x in photos)
        and (pool := [x for x in photos if not alike or x.likeliest in problem.looks_like])
    }
    each = math.ceil(count / max(1, len(pools)))
    return [
        (label, _doubted(x)) for label, pool in pools.items() for x in rng.choices(pool, k=each)
    ]


def _doubted(evidence: Evidence) -> Evidence:
    """Told that a sick crop is healthy, the farmer taps "I do see a problem"."""
    called_healthy = evidence.diagnosed and evidence.likeliest == HEALTHY
    return replace(evidence, rejected=frozenset([HEALTHY])) if called_healthy else evidence
