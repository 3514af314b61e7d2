import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.media.drawing import WHOLE, draw_evidence
from inference.media.geometry import share_inside
from inference.models.plant_finder import (
    MOST_TILES,
    PlantFinder,
    plant_parts,
    tiles_of,
    without_marks,
)
from inference.tokens import DINOV2_SMALL
from tests.support import toys


def logits_with_plant_at(*places):
    logits = np.full((20, 20), -8, "f4")
    for place in places:
        logits[place] = 8
    return logits


def test_each_large_part_gets_a_box_and_a_speck_gets_none():
    logits = logits_with_plant_at(np.s_[2:8, 2:8], np.s_[12:20, 4:16], np.s_[3, 17])
    expected = np.array([[0.2, 0.6, 0.8, 1], [0.1, 0.1, 0.4, 0.4]])
    assert plant_parts(logits) == pytest.approx(expected, abs=0.01)
    assert len(plant_parts(logits_with_plant_at())) == 0


def test_a_stroke_does_not_split_the_plant_and_a_stamp_is_cut_off():
    logits = logits_with_plant_at(np.s_[:15], np.s_[15:, 18:])
    logits[7] = -8
    assert plant_parts(logits) == pytest.approx(np.array([[0, 0, 1, 0.75]]), abs=0.01)


edges = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)


@given(edges, edges, st.tuples(st.integers(64, 1280), st.integers(64, 1280)))
def test_tiles_stay_in_the_picture_and_cover_their_part(across, down, size):
    part = np.array([[across[0], down[0], across[1], down[1]]]) / 20
    tiles = tiles_of(part, size)
    assert 1 <= len(tiles) <= MOST_TILES and tiles.min() >= 0 and tiles.max() <= 1 + 1e-9
    assert share_inside(part, tiles).sum() > 0.999


def test_a_long_leaf_is_judged_in_tiles():
    assert len(tiles_of(np.array([[0.4, 0, 0.6, 1]]), (900, 1200))) == 3


def test_a_pen_stroke_is_painted_over_and_a_lesion_is_not():
    leaf = toys.leaf("brown_spot", 1)[0]
    marked, logits = leaf.copy(), np.full((16, 16), 8, "f4")
    marked[4:8], logits[0] = (255, 0, 0), -8
    cleaned = without_marks(marked, WHOLE[0], logits)
    assert cleaned[4:8, :, 0].max() < 130 and (cleaned[24:] == leaf[24:]).all()


def test_rings_land_on_the_picture_as_it_was_sent():
    picture, evidence = np.zeros((1000, 500, 3), np.uint8), np.zeros((2, 20, 20), "f4")
    evidence[1, 4, 14] = 1
    draw_evidence(picture, evidence, (255, 0, 0), np.array([[0, 0, 1, 0.4], [0.2, 0.5, 1, 0.9]]))
    assert np.argwhere(picture.any(-1)).mean(0) == pytest.approx([590, 390], abs=3)


def test_it_does_not_read_the_tokens_of_another_backbone():
    assert PlantFinder.load(DINOV2_SMALL) is None
