"""A clip's verdict, from the classifier's opinions of its key frames and from its lesions."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from inference.labels import HEALTHY
from inference.result import Opinion, Verdict, ranked

LesionScores = Sequence[tuple[str, float]]
"""Each lesion's label and score."""

# Logistic regressions for the chance that a clip shows a disease, fitted as docs/training.md says.
# Their inputs are 1, the classifier's log-odds of it, and the score of its best lesion.
WITH_BOXES = (-2.04, 0.85, 5.71)
WITHOUT_BOXES = (0.04, 1.33, 0)
DIAGNOSIS_FROM = 0.8
"""From this chance, 95% of the diagnoses of the clips that they were fitted to are right."""
LIKELY = 0.5
CLEAR_LESION = 0.45
"""A disease beside the main one is reported if it is likely, or has a lesion with this score."""
CLEAREST_SHARE = 1 / 3
"""A disease is judged on this share of the key frames, as the rest may show healthy plants."""


def refusal(opinions: Sequence[Opinion]) -> Opinion | None:
    """`retake` or `not_rice`, unless enough of the key frames can be judged."""
    refused = [x for x in opinions if not _is_usable(x)]
    # A farmer may film the bund on the way, so a third of the key frames is enough.
    if len(opinions) - len(refused) >= len(opinions) / 3:
        return None
    verdict, flaw = Counter((x.verdict, x.flaw) for x in refused).most_common(1)[0][0]
    return _opinion(verdict, _mean_scores(opinions)).model_copy(update={"flaw": flaw})


def clip_verdict(
    opinions: Sequence[Opinion], lesions: LesionScores, boxed_labels: Collection[str]
) -> tuple[Opinion, set[str]]:
    """The verdict, and the labels whose lesions to report. `boxed_labels` are the detector's."""
    frames = [x for x in opinions if _is_usable(x)]
    chances = _chances(frames, lesions, boxed_labels)
    main = max(chances, key=lambda label: chances[label])
    likely = {main, *(label for label in chances if chances[label] >= LIKELY)}

    diagnosed = Counter(x.label for x in frames if x.verdict == "diagnosis")
    if main == HEALTHY:
        sure = set(diagnosed) == {HEALTHY} and diagnosed[HEALTHY] >= len(frames) / 2 and not lesions
    else:
        # Each likely disease needs lesions, or a key frame that would be diagnosed as a photo.
        # Without either, it may be another reading of the same symptom, or not rice at all.
        shown = {*diagnosed, *(label for label, _ in lesions)}
        sure = chances[main] >= DIAGNOSIS_FROM and likely - {HEALTHY} <= shown
    # The detector marks a disease that it was never taught as some other, often clearly.
    clear = {label for label, score in lesions if score >= CLEAR_LESION and main in boxed_labels}
    return _opinion("diagnosis" if sure else "unsure", chances), likely | clear


def verdict_by_lesions(opinions: Sequence[Opinion], lesions: LesionScores) -> Opinion:
    """For a threshold of the user's own: the disease with the most lesions, by their scores."""
    best = _best_scores(lesions)
    main = max(best, key=lambda label: sum(score for x, score in lesions if x == label))
    scores = _mean_scores([x for x in opinions if _is_usable(x)])
    others = {label: min(score, *best.values()) for label, score in scores.items()}
    return Opinion(
        verdict="diagnosis", label=main, confidence=best[main], scores=ranked(others | best)
    )


def _chances(
    frames: Sequence[Opinion], lesions: LesionScores, boxed_labels: Collection[str]
) -> dict[str, float]:
    """That the clip shows each label. It can show several, so they need not add up to 1."""
    count, best = math.ceil(CLEAREST_SHARE * len(frames)), _best_scores(lesions)
    chances = _mean_scores(frames)
    clearest = {x: float(np.mean(sorted(y.scores[x] for y in frames)[-count:])) for x in chances}
    # For a label that the classifier lacks, its best lesion's score stands in.
    for label, score in (best | clearest).items():
        if label != HEALTHY:
            inputs = 1, logit(np.clip(score, 0.01, 0.99)), best.get(label, 0)
            chance = expit(np.dot(WITH_BOXES if label in boxed_labels else WITHOUT_BOXES, inputs))
            # The detector misses most lesions in a new region, so finding none overrules nothing.
            chances[label] = max(chance, chances.get(label, 0))
    return chances


def _is_usable(opinion: Opinion) -> bool:
    return opinion.verdict in ("diagnosis", "unsure")


def _best_scores(lesions: LesionScores) -> dict[str, float]:
    return dict(sorted(lesions))


def _mean_scores(opinions: Sequence[Opinion]) -> dict[str, float]:
    return {x: float(np.mean([y.scores[x] for y in opinions])) for x in opinions[0].scores}


def _opinion(verdict: Verdict, chances: Mapping[str, float]) -> Opinion:
    scores = ranked(dict(chances))
    label = next(iter(scores))
    return Opinion(verdict=verdict, label=label, confidence=scores[label], scores=scores)
