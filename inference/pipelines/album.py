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


def is_usable(opinion: Opinion) -> bool:
    return opinion.verdict in ("diagnosis", "unsure")


def distinct_shots(photos: Sequence[PhotoResult]) -> list[PhotoResult]:
    """The surest of each set of copies and near copies."""
    shots: list[list[PhotoResult]] = []
    for photo in photos:
        repeated = next((shot for shot in shots if any(_alike(photo, x) for x in shot)), None)
        if repeated is None:
            shots.append([photo])
        else:
            repeated.append(photo)
    return [max(shot, key=_sureness) for shot in shots]


def distinct_problems(opinions: Sequence[Opinion]) -> dict[str, int]:
    diagnosed = (x.label for x in opinions if x.verdict == "diagnosis" and x.label != HEALTHY)
    return dict(Counter(diagnosed).most_common())


def combined(opinions: Sequence[PhotoResult]) -> Opinion:
    usable = distinct_shots(list(filter(is_usable, opinions)))
    if not usable:
        commonest = Counter(x.verdict for x in opinions).most_common(1)[0][0]
        return next(x for x in opinions if x.verdict == commonest)
    # "Healthy" means that nothing shows in that photo, which is no evidence against another.
    photos = [x for x in usable if x.label != HEALTHY] or usable
    if len(photos) == 1 or len(distinct_problems(photos)) > 1:
        return max(photos, key=_sureness)

    labels = [label for label in photos[0].scores if all(label in x.scores for x in photos)]
    logs = np.log([[max(x.scores[label], 1e-4) for label in labels] for x in photos])
    evidence = logs.mean(0) * len(photos) ** INDEPENDENCE
    chances = np.exp(evidence - evidence.max())
    scores = ranked(dict(zip(labels, chances / chances.sum(), strict=True)))
    label = next(iter(scores))
    # A photo that is unsure despite its score has a doubt that more photos cannot remove.
    backing = [x for x in photos if x.label == label and not _is_held_back(x)]
    sure = bool(backing) and scores[label] >= min(x.needed for x in backing)
    verdict: Verdict = "diagnosis" if sure else "unsure"
    return Opinion(verdict=verdict, label=label, confidence=scores[label], scores=scores)


def _sureness(photo: PhotoResult) -> tuple[bool, bool, bool, float]:
    """A problem outranks "healthy", as missing one costs more."""
    return is_usable(photo), photo.label != HEALTHY, photo.verdict == "diagnosis", photo.confidence


def _is_held_back(photo: PhotoResult) -> bool:
    return photo.verdict == "unsure" and photo.confidence >= photo.needed


def _alike(first: PhotoResult, second: PhotoResult) -> bool:
    if first.model != second.model:  # Their signatures cannot be compared, so take no credit.
        return first.label == second.label
    a, b = np.array(first.signature, float), np.array(second.signature, float)
    return bool(a @ b >= SAME_SHOT * np.linalg.norm(a) * np.linalg.norm(b))
