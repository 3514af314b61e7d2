"""How the large model's reading is weighed, on made-up readings and the shipped calibration."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax

from inference.models.classifier.network import Reading
from inference.models.loaded import Models
from inference.models.registry import SHIPPED, Registry
from inference.models.second_look.model import SecondLook
from inference.models.second_look.reading import SUBJECTS, LargeReading, combined
from inference.result import SCAN_RESULT
from inference.training.local.answers import PhotoFeatures
from inference.training.local.base import Base
from inference.training.local.classifier import LocalTraining
from inference.training.local.examples import TrainingExample


def large(label=0, labels=2, subject="rice"):
    return LargeReading(
        8 * np.eye(labels + 1, dtype="f4")[label],
        8 * np.eye(labels, dtype="f4")[label],
        12 * np.eye(len(SUBJECTS), dtype="f4")[SUBJECTS.index(subject)],
    )


def small(*logits, familiarity=0.3):
    return Reading(np.array(logits, "f4"), -2, familiarity, 0.5)


def test_it_outweighs_the_classifier_only_on_unfamiliar_photos():
    assert combined(small(0, 1), large(0), [0, 1]).likeliest == 0
    assert combined(small(0, 1, familiarity=0.9), large(0), [0, 1]).likeliest == 1


def test_a_label_that_was_learnt_locally_keeps_its_chance():
    first = small(0, 2, 1)
    before, after = softmax(first.logits), softmax(combined(first, large(0), [0, 2]).logits)
    assert after[1] == pytest.approx(before[1]) and after[0] > after[2]


def test_words_can_tell_that_it_is_not_rice():
    rice, dog = (combined(small(0, 1), large(subject=x), [0, 1]) for x in ("rice", "other"))
    assert rice.not_rice_logit < 0 < dog.not_rice_logit


def test_a_creature_is_named_only_when_it_is_the_subject():
    assert large(subject="spider").creature.group == "spider"
    assert large(subject="rice").creature is None and large(subject="other").creature is None


def test_a_stored_result_of_the_last_release_has_no_creature():
    stored = (
        '{"verdict": "unsure", "label": "hispa", "confidence": 0.5, "scores": {"hispa": 0.5},'
        '"width": 9, "height": 9, "model": "a", "kind": "photo", "needed": 0.8, "signature": [1]}'
    )
    assert SCAN_RESULT.validate_json(stored).public()["creature"] is None


def test_it_is_left_out_when_turned_off_and_beside_other_labels(tmp_path, toy_data):
    shipped = Registry(tmp_path).live_paths()
    assert Models(shipped, "cpu").second_look
    assert not Models(shipped, "cpu", large_models=False).second_look
    assert not Models(Registry(toy_data / "models").live_paths(), "cpu").second_look


def test_retraining_gets_no_credit_for_what_the_second_look_already_answers():
    base = Base.load(SHIPPED / "photo.safetensors")
    card, rng = base.classifier.card, torch.Generator().manual_seed(0)
    second_look = SecondLook.load(card, torch.device("cpu"))
    kinds, cases, photos = 40 * torch.randn(2, 256, generator=rng), [], []
    for number in range(24):
        label = number % 2
        descriptor = (kinds[label] + 22 * torch.randn(256, generator=rng)).clamp(-127, 127).char()
        wrong = torch.eye(len(base.classes))[label + 2]
        photos.append(PhotoFeatures(wrong, descriptor, large(label, len(card.labels))))
        cases.append(TrainingExample(str(number), None, card.labels[label], 1))

    def decision(training):
        return training.learn(training.answers_of(base.classifier))[0]

    alone = decision(LocalTraining(base, cases, [replace(x, large=None) for x in photos]))
    together = decision(LocalTraining(base, cases, photos, second_look))
    assert (alone.before, alone.reason) == (0, "promoted")
    assert (together.before, together.reason) == (1, "no_gain")
