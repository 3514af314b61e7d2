"""Trains a second look beside the toy classifier, on made-up outputs of the large model."""

import numpy as np
import torch

from inference.data.dataset import read_dataset
from inference.labels import RICE_LABELS
from inference.models.model_file import load_tensors
from inference.models.second_look.model import SECOND_LOOK, SecondLookCard
from inference.models.second_look.network import DEPTH, LargeNetwork
from inference.models.second_look.reading import SUBJECTS
from inference.training.local.base import Base
from inference.training.second_look import trainer
from inference.training.second_look.prompts import read_prompts


def embed(texts):
    return torch.eye(len(texts), DEPTH)


def test_the_shipped_file_has_an_embedding_for_every_prompt():
    prompts, (card, _) = read_prompts(RICE_LABELS, embed), load_tensors(SECOND_LOOK, SecondLookCard)
    assert prompts.subjects == card.subjects and set(card.subjects) == set(SUBJECTS)


def test_its_heads_learn_what_the_tokens_show(toy_data, toy_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "STEPS", 30)
    monkeypatch.setattr(trainer.SecondLookTraining, "_is_asked", lambda self, reading: True)
    samples, base = read_dataset(toy_dataset), Base.load(toy_data / "models/photo.safetensors")
    rng, labels = np.random.default_rng(0), base.classifier.card.labels
    looks = {label: rng.integers(-9, 9, 2 * DEPTH) for label in base.classes}

    def outputs_for(label):
        tokens = looks[label] + rng.integers(-9, 9, (4, 2 * DEPTH))
        return tokens.astype(np.int8), rng.random(DEPTH, "f4")

    outputs = {sample: outputs_for(sample.label) for sample in trainer.scenes_of(samples)}
    training = trainer.SecondLookTraining(samples, outputs, base, read_prompts(labels, embed))
    training.save(tmp_path / "second_look")
    card, tensors = load_tensors(tmp_path / "second_look", SecondLookCard)
    network = LargeNetwork(len(card.labels), card.subjects).eval()
    network.load_state_dict(tensors)
    said = [network.read(*outputs_for(label)).head_logits.argmax() for label in base.classes]
    assert said == list(range(len(base.classes)))
