"""Simulates retraining in a region that the model has never seen.

    python -m benchmarks.learning DATA SOURCE...

For each source, a model is trained without it. Its `train` photos then arrive as local cases,
and the model that is live afterwards is scored on its other photos.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bot.retraining.examples import TRUST
from inference.data.dataset import Sample, read_dataset
from inference.labels import NOT_RICE
from inference.models.classifier.model import Classifier
from inference.models.devices import pick_device
from inference.training.classifier.recipe import PhotoRecipe
from inference.training.classifier.trainer import PhotoTraining
from inference.training.local.answers import PhotoFeatures, small_readings
from inference.training.local.base import Base
from inference.training.local.classifier import LocalTraining
from inference.training.local.examples import TrainingExample
from inference.training.token_cache import extract_tokens
from inference.training.views import View

Flags = NDArray[np.bool_]
FARMERS = 30


def scenarios(
    pool: Sequence[Sample], labels: Sequence[str]
) -> Iterator[tuple[str, list[TrainingExample]]]:
    rng, present = np.random.default_rng(0), sorted({sample.label for sample in pool})

    def case(sample: Sample, label: str, trust: float, farmer: int | None) -> TrainingExample:
        return TrainingExample(sample.name, sample.path, label, trust, farmer)

    def tapped(sample: Sample, label: str) -> TrainingExample:
        # The shots of one scene are one farmer's.
        return case(sample, label, TRUST["corrected"], sum(sample.group.encode()) % FARMERS)

    def wrong(sample: Sample) -> str:
        return str(rng.choice([label for label in present if label != sample.label]))

    for count in (25, 50, 150, 300):
        yield f"{count} reviewed", [case(x, x.label, 1, None) for x in pool[:count]]
    noisy = [tapped(x, wrong(x) if rng.random() < 0.2 else x.label) for x in pool[:300]]
    for count in (150, 300):
        yield f"{count} taps, 20% wrong", noisy[:count]
    yield "300 random labels", [tapped(x, str(rng.choice(labels))) for x in pool[:300]]
    shifted = dict(zip(present, np.roll(present, 1).tolist(), strict=True))
    yield (
        "300 wrong from one farmer",
        [case(x, shifted[x.label], TRUST["corrected"], 1) for x in pool[:300]],
    )


def simulate(training: PhotoTraining, source: str) -> None:
    left_out = training.sources_left_out_with(source)
    base = Base(*training.model(left_out))
    card, known = base.classifier.card, training.labels_without(left_out) - {NOT_RICE}
    local = [x for x in training.samples if x.source == source and x.label in known]
    in_domain = [
        x
        for x in training.samples
        if x.split == "test" and x.source not in left_out and x.label in known
    ]
    seen: dict[Path, PhotoFeatures] = {}
    for cached in extract_tokens(
        list(map(View, local + in_domain)), card.backbone, card.side, training.device
    ):
        activations = base.classifier.activations(cached.tokens())
        seen[cached.view.sample.path] = PhotoFeatures(
            activations.base_logits, activations.descriptor
        )

    def judged(model: Classifier, samples: Sequence[Sample]) -> tuple[Flags, Flags]:
        """Whether each is right, and whether it is diagnosed."""
        readings = small_readings(model, [seen[x.path] for x in samples])
        opinions = [model.card.calibration.opinion(x, card.labels) for x in readings]
        right = np.array([x.label == y.label for x, y in zip(opinions, samples, strict=True)])
        return right, np.array([opinion.verdict == "diagnosis" for opinion in opinions])

    def report(name: str, outcome: str, model: Classifier) -> None:
        right, diagnosed = judged(model, [sample for sample in local if sample.split != "train"])
        diagnoses = f"{(right & diagnosed).sum()} of {diagnosed.sum()} ({diagnosed.mean():.0%})"
        kept = judged(model, in_domain)[0].mean()
        print(f"| {source} | {name} | {outcome} | {right.mean():.3f} | {diagnoses} | {kept:.3f} |")

    report("none", "", base.classifier)
    pool = [
        local[x]
        for x in np.random.default_rng(0).permutation(len(local))
        if local[x].split == "train"
    ]
    for name, cases in scenarios(pool, card.labels):
        local_training = LocalTraining(base, cases, [seen[x.path] for x in cases])
        decision, learnt = local_training.learn(local_training.answers_of(base.classifier))
        report(name, decision.reason, learnt or base.classifier)


if __name__ == "__main__":
    everything = PhotoTraining(read_dataset(Path(sys.argv[1])), PhotoRecipe(), pick_device("cpu"))
    print("| source | local cases | gate | accuracy there | diagnoses right | old sources |")
    print("| --- " * 6 + "|")
    for name in sys.argv[2:]:
        simulate(everything, name)
