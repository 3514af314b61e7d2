"""Makes one answer of several photos of one plant."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from inference.labels import HEALTHY
from inference.result import Opinion, PhotoResult, Verdict, ranked

SAME_SHOT = 0.9
"""Photos whose signatures are this alike are repeats, and count as one."""
INDEPENDENCE = 0.25
"""Photos of one plant share their errors, so n of them weigh as n to this power."""


def distinct_problems(opinions: Sequence[Opinion]) -> dict[str, int]:
    diagnosed = (x.label for x in opinions if x.verdict == "diagnosis" and x.label != HEALTHY)
    return dict(Counter(diagnosed).most_common())


def combined(opinions: Sequence[PhotoResult]) -> Opinion:
    usable = [x for x in opinions if x.verdict in ("diagnosis", "unsure")]
    if not usable:
        commonest = Counter(x.verdict for x in opinions).most_common(1)[0][0]
        return next(x for x in opinions if x.verdict == commonest)
    # "Healthy" means that nothing shows in that photo, which is no evidence against another.
    photos = [x for x in usable if x.label != HEALTHY] or usable
    if len(distinct_problems(photos)) > 1:
        return max(photos, key=lambda x: (x.verdict == "diagnosis", x.confidence))

    labels = [label for label in photos[0].scores if all(label in x.scores for x in photos)]
    logs = np.log([[max(x.scores[label], 1e-4) for label in labels] for x in photos])
    shots = _shots(photos)
    evidence = np.mean([logs[shot].mean(0) for shot in shots], axis=0) * len(shots) ** INDEPENDENCE
    chances = np.exp(evidence - evidence.max())
    scores = ranked(dict(zip(labels, chances / chances.sum(), strict=True)))
    label = next(iter(scores))
    agreeing = [x for x in photos if x.label == label]
    if len(shots) == 1:  # Repeats can disagree, but can never add confidence.
        scores[label] = min(scores[label], max(x.scores[label] for x in photos))
    sure = bool(agreeing) and scores[label] >= min(x.needed for x in agreeing)
    verdict: Verdict = "diagnosis" if sure else "unsure"
    return Opinion(verdict=verdict, label=label, confidence=scores[label], scores=scores)


def _shots(photos: Sequence[PhotoResult]) -> list[list[int]]:
    shots: list[list[int]] = []
    for number, photo in enumerate(photos):
        repeated = next((x for x in shots if any(_alike(photo, photos[y]) for y in x)), None)
        if repeated is None:
            shots.append([number])
        else:
            repeated.append(number)
    return shots


def _alike(first: PhotoResult, second: PhotoResult) -> bool:
    if first.model != second.model:  # Their signatures cannot be compared, so take no credit.
        return True
    a, b = np.array(first.signature, float), np.array(second.signature, float)
    return bool(a @ b >= SAME_SHOT * np.linalg.norm(a) * np.linalg.norm(b))
