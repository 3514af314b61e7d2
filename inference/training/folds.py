"""Chooses which sources to leave out, to learn how the model fares on ones it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from inference.data.dataset import Sample
from inference.labels import NOT_RICE

MOST_FOLDS = 3


def sources_by_label(samples: Sequence[Sample]) -> dict[str, set[str]]:
    sources = defaultdict(set)
    for sample in samples:
        sources[sample.label].add(sample.source)
    return sources


def folds(training: Sequence[Sample]) -> dict[str, frozenset[str]]:
    """By rice source: it, and a share of the kinds of not-rice, all to be left out together."""
    sources = sources_by_label(training)
    rice = [sample for sample in training if sample.label != NOT_RICE]
    # Without the largest source, too little would be left to stand for the real model.
    largest = Counter(sample.source for sample in rice).most_common(1)[0][0]
    scorable = Counter(x.source for x in rice if len(sources[x.label]) > 1 and x.source != largest)
    chosen = sorted(source for source, _ in scorable.most_common(MOST_FOLDS))
    kinds = sorted(sources[NOT_RICE] - {sample.source for sample in rice})
    kinds = kinds if len(kinds) >= MOST_FOLDS else []
    return {source: frozenset([source, *kinds[n::MOST_FOLDS]]) for n, source in enumerate(chosen)}
