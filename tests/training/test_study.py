import json

import numpy as np
import pytest

from inference.data.dataset import read_dataset
from inference.research.study import statistics
from inference.research.study.design import Design
from inference.research.study.report import DECIDING, recommendation
from tests.support import toys


def test_configuration_c_has_half_of_each_symptom(toy_dataset):
    design = Design.of(read_dataset(toy_dataset), ["Brown spot", "sheath_blight"], 3, 4, None)
    sizes = {
        x: np.bincount([design.class_of(y, x) for y in design.training_for(x, 0)]).tolist()
        for x in "ABC"
    }
    assert sizes == {"A": [24, 24, 24], "B": [24, 48], "C": [24, 24]}


def test_fitted_curves_recover_their_parameters():
    epochs = np.arange(1, 13)
    accuracy = statistics.fit_accuracy([statistics.accuracy_curve(epochs, 0.9, 0.2, 0.4)])
    loss = statistics.fit_loss([statistics.loss_curve(epochs, 0.3, 0.6, 0.5)])
    assert accuracy | loss == pytest.approx(
        {"Amax": 0.9, "A0": 0.2, "ra": 0.4, "Lmin": 0.3, "rl": 0.6, "b": 0.5}, abs=1e-3
    )


@pytest.mark.parametrize(
    ("merged", "advice"), [(0.9, "as one class"), (0.7, "apart"), (0.805, "Neither")]
)
def test_the_recommendation_needs_a_significant_difference(merged, advice):
    scores = {
        name: [mean - 0.01, mean, mean + 0.01]
        for name, mean in zip("ABC", (0.8, merged, 0.8), strict=True)
    }
    compared = {
        "runs": {x: {DECIDING: y} for x, y in scores.items()},
        "p_values": statistics.p_values(scores),
    }
    assert advice in recommendation(compared).split(".")[0]


def test_a_study_with_another_backbone(paddyscan, toy_dataset, tmp_path):
    symptoms = ("--symptom", "brown_spot", "--symptom", "sheath_blight")
    options = ("--backbone", "resnet18.a1_in1k", "--repeats", 2, "--epochs", 8, "--side", 112)
    paddyscan("study", toy_dataset, *symptoms, *options, "--out", tmp_path)
    figures = json.loads((tmp_path / "study.json").read_text())
    assert min(figures["configurations"]["runs"]["B"]["accuracy_merged"]) > 0.8
    assert "resnet18.a1_in1k" in figures["backbones"]["runs"]
    assert figures["recommendation"] in (tmp_path / "study.html").read_text("utf-8")


def test_symptoms_trained_apart_are_answered_as_their_disease(paddyscan, toy_dataset, tmp_path):
    header, *rows = (toy_dataset / "photos.csv").read_text().splitlines()
    rows = [f"{row},{'dark' if 'north' in row else 'pale'}" for row in rows]
    (tmp_path / "photos").symlink_to(toy_dataset / "photos")
    (tmp_path / "photos.csv").write_text("\n".join([f"{header},symptom", *rows]))
    (tmp_path / "classes.toml").write_text('separate = ["Brown spot"]')
    paddyscan(
        "train",
        "photo",
        tmp_path,
        "--side",
        112,
        "--recipe",
        "frozen",
        "--steps",
        120,
        "--out",
        tmp_path / "models/photo.safetensors",
    )
    (tmp_path / "a.jpg").write_bytes(toys.photo("brown_spot"))
    result = json.loads(paddyscan("scan", tmp_path / "a.jpg", "--json", data=tmp_path).stdout)
    assert set(result["scores"]) == {"healthy", "brown_spot", "sheath_blight"}
    assert result["label"] == "brown_spot" and result["confidence"] > 0.8
