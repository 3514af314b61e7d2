"""Trains the second look's heads, and calibrates them together with a classifier."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from inference.data.dataset import Sample, one_a_scene
from inference.labels import NOT_RICE
from inference.models.classifier.network import Reading
from inference.models.model_file import save_tensors
from inference.models.runtime import Outputs
from inference.models.second_look.model import SecondLookCard
from inference.models.second_look.network import LargeNetwork
from inference.models.second_look.reading import LargeReading, combined
from inference.training.classifier.calibrating import Trial, calibrate
from inference.training.classifier.folds import folds
from inference.training.local.base import Base
from inference.training.second_look.prompts import Prompts

STEPS, BATCH, LEARNING_RATE = 600, 32, 4e-3
SEEN_TOKENS = 80
"""Each step sees this many of a photo's 196 tokens, which is faster and curbs overfitting."""
DIAGNOSIS_FROM = 0.75
"""Chosen on photos from the web. The confidence is fitted on left-out sources, whose labels often
differ from ours, and so it understates how often such photos are right."""
HEALTHY_FROM = 0.95
"""The large model takes any greenery for healthy when it cannot make out the lesions."""
MOST_REFUSED = 0.02
"""The share of a left-out source's doubtful rice that may be called not rice."""


def scenes_of(samples: Sequence[Sample]) -> list[Sample]:
    """The photos whose outputs training needs."""
    return one_a_scene(sample for sample in samples if sample.split != "test")


class SecondLookTraining:
    """`samples` must be what `base` was trained on, as its file holds its readings of them."""

    def __init__(
        self,
        samples: Sequence[Sample],
        outputs: Mapping[Sample, Outputs],
        base: Base,
        prompts: Prompts,
    ) -> None:
        self._samples, self._outputs, self._base, self._prompts = samples, outputs, base, prompts
        self._training = [sample for sample in samples if sample.split == "train"]

    def save(self, out: Path) -> None:
        card, network = self._base.classifier.card, self.trained(frozenset())
        every_label = list(range(len(card.labels)))
        trials = [
            Trial(combined(trial.reading, large, every_label), trial.label, trial.origin)
            for trial, large in self.readings(network)
            if self._is_asked(trial.reading)
        ]
        calibration = calibrate(trials, card.labels, card.calibration.single_source, MOST_REFUSED)
        thresholds = {"diagnosis_from": DIAGNOSIS_FROM, "healthy_from": HEALTHY_FROM}
        calibration = calibration.model_copy(update=thresholds)
        own = SecondLookCard(
            labels=card.labels, subjects=self._prompts.subjects, calibration=calibration
        )
        save_tensors(out, own, network.state_dict())

    def readings(self, network: LargeNetwork) -> Iterator[tuple[Trial, LargeReading]]:
        """Both models on `val`, then on each left-out source by networks that lacked it."""
        tried = [(x, network) for x in self._samples if x.split == "val"]
        for left_out in folds(self._training).values():
            known = {x.label for x in self._training if x.source not in left_out}
            photos = [x for x in self._samples if x.source in left_out and x.label in known]
            lacking = self.trained(left_out)
            tried += [(x, lacking) for x in scenes_of(photos)]
        trials = self._base.reference.trials(self._base.classifier.network, self._base.classes)
        for (sample, reader), trial in zip(tried, trials, strict=True):
            if sample in self._outputs:
                yield trial, reader.read(*self._outputs[sample])

    def trained(self, left_out: frozenset[str]) -> LargeNetwork:
        samples = [x for x in self._training if x in self._outputs and x.source not in left_out]
        tokens, embeddings = (
            torch.from_numpy(np.stack(x))
            for x in zip(*(self._outputs[sample] for sample in samples), strict=True)
        )
        classes = self._base.classes
        targets = torch.tensor([classes.index(sample.label) for sample in samples])
        torch.manual_seed(0)
        network = LargeNetwork(len(classes) - 1, self._prompts.subjects)
        some = tokens[::20].flatten(0, 1).float()
        network.centre, network.spread = some.mean(0), some.std(0) + 0.1
        rice = embeddings[targets != classes.index(NOT_RICE)]
        network.mean_rice = functional.normalize(rice).mean(0)
        network.label_prompts = self._prompts.by_label
        network.subject_prompts = self._prompts.by_subject_prompt
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, STEPS)
        chances = torch.bincount(targets)[targets] ** -0.5  # Halfway to balanced classes.
        batches = chances.multinomial(STEPS * BATCH, replacement=True).view(STEPS, BATCH)
        for rows in tqdm(batches, "Training", disable=None):
            optimiser.zero_grad()
            logits = network(tokens[rows[:, None], torch.randperm(tokens.shape[1])[:SEEN_TOKENS]])
            wanted = targets[rows].repeat(len(logits))
            functional.cross_entropy(logits.flatten(0, 1), wanted, label_smoothing=0.1).backward()
            optimiser.step()
            schedule.step()
        return network.eval()

    def _is_asked(self, reading: Reading) -> bool:
        card = self._base.classifier.card
        return card.calibration.opinion(reading, card.labels).verdict != "diagnosis"
