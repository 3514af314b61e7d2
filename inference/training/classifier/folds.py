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
    """For each chosen rice source, what to leave out: itself, and some of the not-rice sources."""
    sources = sources_by_label(training)
    rice = [sample for sample in training if sample.label != NOT_RICE]
    # The largest source always stays, as a model without it would be unlike the real one.
    largest = Counter(sample.source for sample in rice).most_common(1)[0][0]
    scorable = Counter(x.source for x in rice if len(sources[x.label]) > 1 and x.source != largest)
    chosen = sorted(source for source, _ in scorable.most_common(MOST_FOLDS))
    kinds = sorted(sources[NOT_RICE] - {sample.source for sample in rice})
    kinds = kinds if len(kinds) >= MOST_FOLDS else []
    return {source: frozenset([source, *kinds[n::MOST_FOLDS]]) for n, source in enumerate(chosen)}
