"""The toy model has never seen a blue lesion. Here it is taught what one is."""

import asyncio
import json
import shutil

import numpy as np
import pytest
import torch

from bot.config.settings import Settings
from bot.jobs.executors.pair import Executors
from bot.retraining import examples
from bot.server import schedule
from bot.server.lifecycle import running
from inference.models.classifier.model import Classifier
from inference.models.registry import Registry
from inference.training.local.examples import TrainingExample, groups_of, weights_of
from inference.training.local.gate import Comparison, decide
from tests.support import toys
from tests.support.bot_api import TOKEN, Person
from tests.support.chat import ADMIN, Chatter, photo_result


def write_folders(folder, looks_by_name, each=14):
    for name, look in looks_by_name.items():
        (folder / name).mkdir(parents=True)
        for seed in range(each):
            (folder / name / f"{seed}.jpg").write_bytes(toys.photo(look, 3000 + seed))
    return folder


async def test_taps_become_a_changed_answer_and_one_tap_undoes_it(api, data):
    settings = Settings(
        data=data, port=0, telegram_token=TOKEN, telegram_api=api.url, admins=[ADMIN]
    )
    executors, admin, judge = Executors.of(settings), Person(api, ADMIN), Person(api, 500)

    async def teaches(number, look, truth):
        person = Person(api, 100 + number)
        card = await person.shows(toys.photo(look, 3000 + number))
        await person.taps(
            card, None, f"pick:{card.action(0).partition('@')[0].split(':')[1]}:{truth}"
        )

    async def answer():
        return (await judge.shows(toys.photo("blue", 4000))).text.split("\n")[0]

    try:
        async with running(settings, executors, 1) as server:
            before = await answer()
            assert before != "Tungro"
            shown = [("blue", "tungro"), ("blue", "tungro"), ("healthy", "healthy")] * 12
            await asyncio.gather(*(teaches(n, *pair) for n, pair in enumerate(shown)))
            await schedule.retrain(server.service, 0)
            assert "Promoted" in (await admin.reads()).text
            assert await answer() == "Tungro"
            await admin.changes(await admin.says("/models"), 0)
            assert await answer() == before
            await schedule.retrain(server.service, 0)
            assert "too little is new" in (await admin.reads()).text
    finally:
        await executors.stop()


def test_an_imported_class_is_learnt_and_learnt_again_after_an_upgrade(paddyscan, data, tmp_path):
    folder = write_folders(tmp_path / "local", {"Blue Rot": "blue", "brownspot": "brown_spot"})
    assert "'blue_rot'" in paddyscan("import", folder, data=data, expect=2).stderr
    for _ in range(2):
        assert (
            "Imported 28"
            in paddyscan("import", folder, "--new-class", "Blue rot", data=data).stdout
        )
    decision = json.loads(paddyscan("retrain", "--json", data=data).stdout)["photo"]
    assert (decision["reason"], decision["cases"], decision["before"]) == ("promoted", 28, 0.5)

    looks = ("blue", "healthy", "sheath_blight")
    for number, look in enumerate(looks):
        (tmp_path / f"{number}.jpg").write_bytes(toys.photo(look, 4000))
    scanned = paddyscan("scan", *sorted(tmp_path.glob("*.jpg")), "--json", data=data).stdout
    results = list(map(json.loads, scanned.splitlines()))
    assert [x["label"] for x in results] == ["blue_rot", "healthy", "sheath_blight"]
    assert results[0]["model"] == decision["version"]

    registry, base = Registry(data / "models"), data / "models/photo.safetensors"
    weights = bytearray(base.read_bytes())
    weights[-1] ^= 1
    base.write_bytes(weights)
    assert registry.needs_relearning() and registry.live_path("photo") == base
    assert "Promoted" in paddyscan("retrain", data=data).stdout
    assert not registry.needs_relearning() and registry.live_path("photo") != base
    paddyscan("models", "--rollback", data=data)
    assert registry.live_path("photo") == base


def test_the_whole_network_is_tuned_gated_and_rolled_back(paddyscan, data, toy_dataset, tmp_path):
    folder = write_folders(tmp_path / "local", {"Tungro": "blue", "brownspot": "brown_spot"}, 30)
    paddyscan("import", folder, "--new-class", "tungro", data=data)
    assert "PADDYSCAN_REFERENCE" in paddyscan("retrain", "--whole", data=data, expect=2).stderr
    # With the imports' own source alone, none is left out and only one network is tuned.
    reference = shutil.copytree(toy_dataset, tmp_path / "reference")
    table = reference / "photos.csv"
    table.write_text(table.read_text().replace("south", "local").replace("north", "local"))
    done = paddyscan("retrain", "--whole", "--steps", 40, "--json", data=data, reference=reference)
    decision, registry = json.loads(done.stdout)["photo"], Registry(data / "models")
    assert decision["reason"] == "promoted" and decision["after"] > 0.9 > 0.7 > decision["before"]
    tuned = Classifier.load(registry.live_path("photo"), torch.device("cpu"))
    assert tuned.card.backbone.tuning and 30 < len(tuned.card.learnt_from) < 60
    looks = {"blue": "tungro", "healthy": "healthy", "sheath_blight": "sheath_blight"}
    for number, look in enumerate(looks):
        (tmp_path / f"{number}.jpg").write_bytes(toys.photo(look, 4000))
    scanned = paddyscan("scan", *sorted(tmp_path.glob("*.jpg")), "--json", data=data).stdout
    assert [json.loads(line)["label"] for line in scanned.splitlines()] == list(looks.values())
    registry.use(registry.rollback_target())
    assert registry.live_path("photo") == registry.base_path("photo")


def test_the_detector_learns_only_with_a_reference_set(paddyscan, data, toy_dataset, tmp_path):
    toys.write_dataset(tmp_path, 48, {"brown_spot": "blue"})
    paddyscan("import", tmp_path, data=data)
    assert (
        json.loads(paddyscan("retrain", "--json", data=data).stdout)["clip"]["reason"]
        == "no_reference"
    )
    decision = json.loads(paddyscan("retrain", "--json", data=data, reference=toy_dataset).stdout)[
        "clip"
    ]
    assert decision["reason"] == "promoted" and decision["after"] > decision["before"] + 0.2
    assert Registry(data / "models").live_version("clip") == decision["version"]


def test_only_what_a_person_labelled_and_allowed_is_learnt_from(farmer, admin, context):
    farmer.scans(photo_result("false_smut"))
    farmer.taps(farmer.scans(photo_result("hispa")), 0)
    farmer.taps(farmer.taps(farmer.scans(photo_result("hispa", "tungro")), 1), 0)
    farmer.taps(farmer.taps(farmer.scans(photo_result("hispa")), 1), "Something else")
    farmer.taps(
        farmer.taps(farmer.scans(photo_result("hispa", "healthy", verdict="not_rice")), 0), 0
    )
    overruled = farmer.scans(photo_result("hispa", "leaf_scald"))
    farmer.taps(overruled, 0)
    farmer.taps(overruled, "Ask an expert")
    admin.taps(admin.says("/review"), "Leaf scald")
    private = Chatter(context, 102)
    private.taps(private.scans(photo_result("downy_mildew")), 0)
    private.taps(private.says("/settings"), "training")
    learnt = {case.label: case.trust for case in examples.photo_cases(context.db, context.media)}
    assert learnt == {"hispa": 0.3, "tungro": 0.5, "leaf_scald": 1}


def test_no_farmer_dominates_and_repeats_stay_together():
    cases = [TrainingExample("", None, "hispa", 0.5, farmer) for farmer in [1] * 300 + [2, 3, 4]]
    repeats = np.eye(len(cases), dtype=bool)
    repeats[300, 301] = repeats[301, 300] = True
    weights = weights_of(cases, repeats)
    assert weights[:300].sum() == pytest.approx(8) and weights[300:].tolist() == [0.25, 0.25, 0.5]
    assert np.bincount(groups_of(cases, repeats)).tolist() == [300, 2, 1]


def comparison(live, candidate, groups=None, count=100):
    """The first `live` and the first `candidate` of the cases are right."""
    numbers = np.arange(count)
    labels = np.array(["a", "b", "c", "d"])[numbers % 4]
    return Comparison(
        labels,
        numbers < live,
        numbers < candidate,
        np.ones(count),
        numbers if groups is None else groups,
    )


@pytest.mark.parametrize(
    ("local", "reference", "reason"),
    [
        (comparison(50, 70), comparison(80, 79), "promoted"),
        (comparison(50, 53), comparison(80, 80), "no_gain"),
        (comparison(50, 70, np.arange(100) // 25), comparison(80, 80), "no_gain"),
        (comparison(5, 27), comparison(80, 80), "inconsistent"),
        (comparison(50, 70), comparison(80, 77), "forgets"),
    ],
)
def test_the_gate(local, reference, reason):
    assert decide(local, np.zeros(100, bool), reference).reason == reason


def test_a_gain_that_costs_one_class_is_refused():
    labels = np.array(["a"] * 10 + ["b"] * 45 + ["c"] * 45)
    local = Comparison(labels, labels != "c", labels != "a", np.ones(100), np.arange(100))
    decision = decide(local, np.zeros(100, bool), comparison(80, 80))
    assert (decision.reason, decision.label) == ("class_worse", "a")
