"""Real motion estimation on filmed clips, with the true boxes standing in for a detector."""

import numpy as np
import pytest

from inference.data.dataset import read_dataset
from inference.evaluation.filming import Take, film
from inference.media.clips import Clip
from inference.media.geometry import iou
from inference.result import Lesion
from inference.tracking.key_frames import KeyFrameChooser
from inference.tracking.motion import Landmarks
from inference.tracking.track_state import Footage, KeyFrame
from inference.tracking.tracker import track_lesions
from inference.training.augmentation.camera import defocused
from tests.support import toys

SIZE = (426, 240)


def footage(path, lesions, sees=lambda number, lesion: True, every=None):
    chooser = KeyFrameChooser(clip := Clip.open(path), every)
    keys, scale = [], np.tile(np.divide(chooser.size, clip.size), 2)
    for number, key in enumerate(chooser):
        shown = [x.boxes[key.index] for x in lesions if key.index in x.boxes and sees(number, x)]
        boxes, scores = np.reshape(shown, (-1, 4)) * scale, np.full((len(shown), 1), 0.9)
        keys.append(KeyFrame(key.index, boxes, scores, key.sharpness, Landmarks.of(key.grey)))
    return Footage(chooser.size, chooser.steps, keys)


@pytest.fixture(scope="module", params=[0, 1])
def there_and_back(request, toy_dataset, tmp_path_factory):
    row = [sample for sample in read_dataset(toy_dataset) if sample.boxes][request.param :: 15]
    take = Take(request.param, seconds=4, returns=True, size=SIZE)
    return film(row, take, tmp_path_factory.mktemp("film"))


def test_each_lesion_is_counted_once_and_boxed_on_every_frame(there_and_back):
    watched = footage(there_and_back.path, there_and_back.lesions)
    tracks = track_lesions(watched, 0.3)
    assert len(watched.keys) < len(watched.steps) / 8
    assert len(tracks) == len(there_and_back.lesions) == 5
    for lesion in there_and_back.lesions:
        fits = [
            [
                iou(x.boxes.get(i, np.zeros(4)) * np.tile(SIZE, 2), np.array(box))
                for i, box in lesion.boxes.items()
            ]
            for x in tracks
        ]
        assert max(np.percentile(fit, 5) for fit in fits) > 0.6


def test_one_glimpse_among_several_looks_is_no_lesion(there_and_back):
    watched = footage(
        there_and_back.path, there_and_back.lesions, lambda number, lesion: number == 3
    )
    assert len(watched.keys[3].boxes) and track_lesions(watched, 0.4) == []


def test_no_box_is_carried_across_a_cut(tmp_path):
    (spotted, (box,)), other = toys.leaf("brown_spot", 1), toys.leaf("not_rice", 1)[0]
    path = toys.write_frames(tmp_path / "a.mp4", [spotted] * 15 + [other] * 15 + [spotted] * 15)
    shown = [*range(15), *range(30, 45)]
    lesion = Lesion(id=1, label="brown_spot", score=1, boxes=dict.fromkeys(shown, box))
    (track,) = track_lesions(footage(path, [lesion]), 0.3)
    assert sorted(track.boxes) == shown


def test_the_sharpest_frame_of_a_stretch_is_chosen(tmp_path):
    sharp = toys.leaf("healthy", 1)[0]
    frames = [sharp if number in (3, 26) else defocused(sharp, 2) for number in range(36)]
    chooser = KeyFrameChooser(Clip.open(toys.write_frames(tmp_path / "a.mp4", frames)))
    assert [key.index for key in chooser] == [3, 26]


@pytest.mark.parametrize(("every", "expected"), [(0, list(range(33))), (1, [0, 15, 30]), (9, [0])])
def test_a_fixed_interval(tmp_path, every, expected):
    chooser = KeyFrameChooser(Clip.open(toys.pan(tmp_path / "a.mp4")), every)
    assert [key.index for key in chooser] == expected


def test_a_single_blank_frame_has_no_lesions(tmp_path):
    path = toys.write_frames(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)])
    assert track_lesions(footage(path, []), 0.3) == []
