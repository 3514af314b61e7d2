"""The weights in the repository, on real photos and clips."""

import numpy as np
import pytest
import torch

from bot.reports import charts
from inference.data.dataset import read_dataset
from inference.evaluation.filming import Take, film
from inference.evaluation.video_metrics import score_clip
from inference.labels import RICE_LABELS
from inference.models.loaded import Models
from inference.models.registry import SHIPPED, Registry
from inference.models.runtime import onnx_extractor, torch_extractor
from inference.pipelines.clip import scan_clip
from inference.pipelines.clip_analysis import ClipOptions
from inference.pipelines.photo import scan_photo
from inference.training.views import View
from storage.tallies import Count, Tally
from tests.support import toys
from tests.support.shared import SHARED, needs_shared


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return Models(Registry(tmp_path_factory.mktemp("none")).live_paths(), "auto")


@pytest.fixture(scope="module")
def val():
    return [sample for sample in read_dataset(SHARED / "data") if sample.split == "val"]


def test_they_know_every_label_and_stay_small(models):
    assert set(models.classifier.card.labels) == set(RICE_LABELS)
    assert len(models.detector.card.labels) == 10
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20 * 10**6


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((480, 640, 3), np.uint8),
        np.full((480, 640, 3), (60, 140, 50), np.uint8),
        np.pad(np.full((640, 460, 3), 128, np.uint8), ((0, 0), (0, 20), (0, 0))),
        np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8),
        charts.bar_chart(Tally(5, 1, 2, 0, {"hispa": Count(5, 2)}), None, ["hispa"]),
    ],
    ids=["black", "green", "bare sheet", "noise", "diagram"],
)
def test_nonsense_gets_no_diagnosis(models, tmp_path, pixels):
    (tmp_path / "a.jpg").write_bytes(toys.encoded(pixels))
    assert scan_photo(models, tmp_path / "a.jpg").verdict in ("not_rice", "retake")


@needs_shared
def test_everyday_photos_get_no_diagnosis(models):
    paths = [
        x for x in (SHARED / "media").rglob("*") if x.suffix in (".jpg", ".webp", ".png", ".avif")
    ]
    verdicts = {path.name: scan_photo(models, path).verdict for path in paths}
    assert len(verdicts) > 20 and "diagnosis" not in verdicts.values()
    # Clip art can leave the model unsure. What a camera took may not.
    assert not [x for x, verdict in verdicts.items() if verdict == "unsure" and x.endswith(".jpg")]


@needs_shared
def test_diagnoses_of_real_photos_are_mostly_right(models, val):
    rice = [sample for sample in val[::12] if sample.label != "not_rice"]
    results = [(sample.label, scan_photo(models, sample.path)) for sample in rice]
    right = [label == result.label for label, result in results if result.verdict == "diagnosis"]
    assert len(right) > len(results) / 3 and np.mean(right) > 0.9


@needs_shared
def test_the_fast_runtime_agrees_with_the_torch_definition(models, val):
    classifier = models.classifier
    spec, side = classifier.card.backbone, classifier.card.side
    runtimes = onnx_extractor(spec), torch_extractor(spec, torch.device("cpu"))
    gaps = []
    for sample in val[::60]:
        pixels = View(sample).render(side).pixels
        fast, exact = (
            classifier.judge(classifier.activations(extract(pixels)), pixels)
            for extract in runtimes
        )
        gaps.append(max(abs(fast.scores[x] - exact.scores[x]) for x in fast.scores))
    assert np.mean(gaps) < 0.04 and max(gaps) < 0.2


@needs_shared
@pytest.mark.parametrize("name", ["maize-rows.mp4", "paddy-from-afar.mp4"])
def test_real_clips_without_disease_get_none(models, name):
    result = scan_clip(models, SHARED / "clips" / name, None, ClipOptions())
    assert result.verdict != "diagnosis" and result.lesions == ()


@needs_shared
def test_a_filmed_row_of_white_heads_is_stem_borer(models, val, tmp_path):
    row = [sample for sample in val if sample.boxes and sample.label == "stem_borer"][::8][:4]
    clip = film(row, Take(0), tmp_path)
    result = scan_clip(models, clip.path, None, ClipOptions())
    assert (result.verdict, result.label) == ("diagnosis", "stem_borer")
    assert score_clip(result.lesions, clip.lesions).figures()["f1"] > 0.5
