import json

import pytest

from inference.data.dataset import Sample
from inference.evaluation.photo_metrics import Outcome, safety, summary
from tests.support.chat import photo_result


def test_figures_from_known_outcomes():
    def outcome(true, said, verdict="diagnosis"):
        return Outcome(
            Sample(None, "", true, "own", said + true, "test"), photo_result(said, verdict=verdict)
        )

    outcomes = [
        outcome("hispa", "hispa"),
        outcome("hispa", "healthy"),
        outcome("hispa", "hispa", "unsure"),
        outcome("healthy", "healthy"),
        outcome("not_rice", "hispa"),
        outcome("not_rice", "hispa", "not_rice"),
    ]
    figures = {
        name: x["value"]
        for name, x in (summary(outcomes) | safety(outcomes)).items()
        if name != "photos"
    }
    assert figures["accuracy"] == figures["share_diagnosed"] == 3 / 4
    assert figures["macro_f1"] == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert figures["diagnoses_right"] == 2 / 3
    assert (figures["diseased_diagnosed_healthy"], figures["not_rice_diagnosed"]) == (1 / 3, 1 / 2)


def test_evaluate_photo(paddyscan, toy_data, toy_dataset, tmp_path):
    paddyscan("evaluate", "photo", toy_dataset, "--out", tmp_path, "--spoil", 2, data=toy_data)
    figures = json.loads((tmp_path / "photo.json").read_text())
    assert figures["summary"]["photos"] == 18 and figures["summary"]["accuracy"]["value"] == 1
    assert figures["wrong_diagnoses_when_spoilt"]["all"]["of"] == 8
    assert (tmp_path / "photo.html").read_text("utf-8").count("data:image/png") == 3


def test_evaluate_photo_with_a_source_left_out(paddyscan, toy_dataset, tmp_path):
    options = ("--leave-out", "south", "--split", "all", "--side", 112, "--steps", 120)
    paddyscan("evaluate", "photo", toy_dataset, "--out", tmp_path, "--recipe", "frozen", *options)
    figures = json.loads((tmp_path / "left-out.json").read_text())
    assert list(figures["by_source"]) == ["south"] and figures["summary"]["photos"] == 54
    assert figures["mean_accuracy"] > 0.9


def test_evaluate_clip_films_clips_that_it_can_also_read_back(
    paddyscan, toy_data, toy_dataset, tmp_path
):
    paddyscan("evaluate", "clip", toy_dataset, "--out", tmp_path, "--clips", 1, data=toy_data)
    filmed = json.loads((tmp_path / "clip.json").read_text())
    assert filmed["photos"]["ap50"] > 0.9 and filmed["clips"]["simulated"]
    assert filmed["clips"]["total"]["true"] == 4 and filmed["clips"]["total"]["f1"] > 0.5
    right = {"clips": 2, "diagnosed_right": 2, "diagnosed_wrong": 0, "likeliest_right": 2}
    assert filmed["clips_of_one_label"]["verdicts"]["with_boxes"] == right
    paddyscan("evaluate", "clip", tmp_path / "clips/pan-0", "--out", tmp_path, data=toy_data)
    assert (
        json.loads((tmp_path / "clip.json").read_text())["clips"]["total"]
        == filmed["clips"]["total"]
    )
