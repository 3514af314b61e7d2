"""The weights in the repository, on real photos and clips."""

import csv

import numpy as np
import pytest
import torch
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from inference.data.dataset import read_dataset
from inference.evaluation.filming import Take, film
from inference.evaluation.photo_evaluation import SPOILERS
from inference.evaluation.video_metrics import score_clip
from inference.labels import RICE_LABELS
from inference.media.photos import Photo
from inference.models.loaded import Models
from inference.models.registry import SHIPPED, Registry
from inference.models.runtime import backbone_definition, onnx_runner, torch_runner
from inference.models.second_look.model import SIDE, VISION_TOWER
from inference.pipelines.clip import scan_clip
from inference.pipelines.clip_analysis import ClipOptions
from inference.pipelines.photo import diagnose, scan_photo
from inference.training.views import View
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


def diagram():
    canvas = FigureCanvasAgg(Figure())
    canvas.figure.subplots().barh(["Hispa", "Healthy"], [5, 2], color=["cyan", "green"])
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((480, 640, 3), np.uint8),
        np.full((480, 640, 3), (60, 140, 50), np.uint8),
        np.pad(np.full((640, 460, 3), 128, np.uint8), ((0, 0), (0, 20), (0, 0))),
        np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8),
        diagram(),
        toys.leaf("not_rice", 0)[0],
    ],
    ids=["black", "green", "bare sheet", "noise", "diagram", "rectangles"],
)
def test_nonsense_gets_no_diagnosis(models, tmp_path, pixels):
    (tmp_path / "a.jpg").write_bytes(toys.encoded(pixels))
    assert scan_photo(models, tmp_path / "a.jpg").verdict in ("not_rice", "retake")


@needs_shared
def test_everyday_photos_get_no_diagnosis(models):
    paths = [
        x for x in (SHARED / "media").rglob("*") if x.suffix in (".jpg", ".webp", ".png", ".avif")
    ]
    verdicts = {path.name: scan_photo(models, path).verdict for path in sorted(paths)[::2]}
    assert len(verdicts) > 10 and set(verdicts.values()) <= {"not_rice", "retake"}, verdicts


@needs_shared
def test_diagnoses_of_real_photos_are_mostly_right(models, val):
    rice = [sample for sample in val[::28] if sample.label != "not_rice"]
    results = [(sample.label, scan_photo(models, sample.path)) for sample in rice]
    right = [label == result.label for label, result in results if result.verdict == "diagnosis"]
    assert len(right) > 0.4 * len(results) and np.mean(right) > 0.9


@needs_shared
def test_lesions_that_a_shaken_camera_hides_do_not_make_a_plant_healthy(models, val):
    rice = [sample for sample in val if sample.label != "not_rice"]
    shuffled = (rice[x] for x in np.random.default_rng(0).permutation(len(rice))[:40])
    for sample in [x for x in shuffled if x.label in ("hispa", "brown_spot")]:
        image = Image.fromarray(SPOILERS["shaken"](View(sample).render(280).pixels))
        result, _ = diagnose(models, Photo(image, image.size))
        assert (result.verdict, result.label) != ("diagnosis", "healthy")


@needs_shared
def test_the_fast_runtime_agrees_with_the_torch_definition(models, val):
    classifier = models.classifier
    definition, side = backbone_definition(classifier.card.backbone), classifier.card.side
    runtimes = onnx_runner(definition), torch_runner(definition, torch.device("cpu"))
    gaps = []
    for sample in val[::130]:
        pixels = View(sample).render(side).pixels
        fast, exact = (
            classifier.judge(classifier.activations(run(pixels)[0]), pixels) for run in runtimes
        )
        gaps.append(max(abs(fast.scores[x] - exact.scores[x]) for x in fast.scores))
    assert np.mean(gaps) < 0.04 and max(gaps) < 0.2


@needs_shared
def test_the_large_models_fast_runtime_agrees_too(val):
    runtimes = onnx_runner(VISION_TOWER), torch_runner(VISION_TOWER, torch.device("cpu"))
    for sample in val[::600]:
        fast, exact = (torch.tensor(run(View(sample).render(SIDE).pixels)[1]) for run in runtimes)
        assert torch.cosine_similarity(fast, exact, 0) > 0.95


@needs_shared
def test_creatures_are_noticed_and_get_no_disease(models):
    with (SHARED / "creatures/photos.csv").open() as table:
        rows = list(csv.DictReader(table))[::12]
    results = [scan_photo(models, SHARED / "creatures" / row["file"]) for row in rows]
    named = [(x, row["group"]) for x, row in zip(results, rows, strict=True) if x.creature]
    assert len(named) > 0.8 * len(rows) and {x.verdict for x, _ in named} == {"unsure"}
    assert np.mean([x.public()["creature"]["group"] in groups for x, groups in named]) > 0.6


@needs_shared
@pytest.mark.parametrize("kind", ["screenshot_*", "small_in_frame-*", "circled_in_red-2*"])
def test_the_plant_is_found_among_clutter(models, kind):
    paths = sorted((SHARED / "inputs/pictures").glob(kind))
    results = [scan_photo(models, path) for path in paths]
    assert {x.verdict for x in results} == {"diagnosis"}
    assert [x.label for x in results] == [path.stem.split("-")[-1] for path in paths]


@needs_shared
def test_rings_stay_on_the_photo_in_a_screenshot(models, tmp_path):
    path = SHARED / "inputs/pictures/screenshot_chat-2-brown_spot.jpg"
    scan_photo(models, path, tmp_path / "out.jpg")
    before, after = (np.asarray(Image.open(x), int)[60:] for x in (path, tmp_path / "out.jpg"))
    rows, columns = np.nonzero(np.abs(after - before).max(-1) > 100)
    assert 200 < rows.min() < rows.max() < 640 and columns.max() < 440


@needs_shared
def test_leaves_on_paper_are_judged_and_yellow_rice_is_doubted(models):
    pictures = SHARED / "inputs/pictures"
    on_paper = {scan_photo(models, path).verdict for path in pictures.glob("leaf_on_paper-*")}
    assert on_paper and on_paper <= {"diagnosis", "unsure"}
    yellow = scan_photo(models, pictures / "yellowed-1.jpg")
    assert (yellow.verdict, yellow.public()["creature"]) == ("unsure", None)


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
