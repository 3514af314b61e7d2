"""A clip that an expert accepted teaches the detector, through its key frames."""

import shutil

import numpy as np
import pytest
from PIL import Image

from bot.retraining import examples
from inference import outputs
from inference.models.loaded import Models
from inference.models.registry import Registry
from inference.pipelines.clip import answer_clip
from tests.support import toys


@pytest.fixture(scope="module")
def answered(toy_data, tmp_path_factory):
    """A real scan of a spotted row: its result, its key frames and the progress it reported."""
    folder, progress = tmp_path_factory.mktemp("clip"), []
    models = Models(Registry(toy_data / "models").live_paths(), "cpu", large_models=False)
    path = toys.pan(folder / "row.mp4", ("brown_spot", "healthy", "healthy", "brown_spot"))
    result = answer_clip(models, path, folder / "a", {}, progress.append)
    return result, outputs.named(folder / "a", outputs.KEY_FRAMES), progress


def send(farmer, result, key_frames):
    card = farmer.scans(result)
    (stem,) = farmer.context.db.execute("SELECT stem FROM scans ORDER BY id DESC").fetchone()
    shutil.copy(key_frames, farmer.context.media.path(stem + outputs.KEY_FRAMES))
    return card


def review(farmer, admin, card, verdict):
    farmer.taps(card, "expert")
    admin.taps(admin.says("/review"), verdict)


def test_progress_rises_to_the_end(answered):
    *_, progress = answered
    assert progress == sorted(progress) and progress[0] < 0.3 and 0.9 < progress[-1] <= 1


def test_an_accepted_clips_key_frames_teach_with_boxes_on_their_lesions(
    answered, farmer, admin, context, tmp_path
):
    result, key_frames, _ = answered
    review(farmer, admin, send(farmer, result, key_frames), "Brown spot")
    cases = examples.boxed_cases(context.db, context.media, tmp_path)
    assert 2 <= len(cases) < len(result.key_frames)  # Those that show only healthy plants do not.
    for case in cases:
        (box,), frame = case.boxes, Image.open(case.path)
        lesion = frame.crop((box.corners * np.tile(frame.size, 2)).tolist())
        red, green, _ = np.array(lesion, int).T
        assert (box.label, case.reviewed) == ("brown_spot", True) and (red > green).mean() > 0.4


@pytest.mark.parametrize("how", ["unreviewed", "farmer agreed", "overruled", "two diseases"])
def test_other_clips_teach_nothing(answered, farmer, admin, context, tmp_path, how):
    result, key_frames, _ = answered
    if how == "two diseases":
        other = result.lesions[-1].model_copy(update={"label": "hispa"})
        result = result.model_copy(update={"lesions": (*result.lesions[:-1], other)})
    card = send(farmer, result, key_frames)
    if how == "farmer agreed":
        farmer.taps(card, 0)
    elif how != "unreviewed":
        review(farmer, admin, card, "Healthy" if how == "overruled" else "Brown spot")
    assert examples.boxed_cases(context.db, context.media, tmp_path) == []
