import numpy as np
import pytest
from PIL import Image

from inference.media.photos import squeezed
from inference.models.classifier.quality import HOPELESS, POOR, checked, flaw_of, grain
from inference.result import Opinion
from inference.training.augmentation.camera import defocused
from tests.support import toys

LEAF = toys.leaf("brown_spot", 1)[0]


def _with(rows, colour):
    picture = LEAF.copy()
    picture[rows] = colour
    return picture


@pytest.mark.parametrize(
    ("pixels", "flaw"),
    [
        (LEAF, None),
        (_with(np.r_[:90, 130:224], 255), None),
        (_with(np.r_[:90, 130:224], 0), None),
        (LEAF // 6, "dark"),
        (np.zeros_like(LEAF), "dark"),
        (LEAF // 4 + 190, "glare"),
        (defocused(LEAF, 4), "blurred"),
        (_with(np.s_[:120], (150, 190, 240)), "far"),
    ],
    ids=["clean", "on paper", "on black", "dusk", "black", "washed out", "defocused", "landscape"],
)
def test_flaws(pixels, flaw):
    assert flaw_of(pixels, HOPELESS) == flaw


def test_the_grain_of_a_scene_does_not_depend_on_the_models_side():
    scene = Image.fromarray(np.tile(LEAF, (3, 3, 1)))
    large, small = (grain(squeezed(scene, (side, side))) for side in (336, 280))
    assert small == pytest.approx(large, rel=0.1)


@pytest.mark.parametrize("paper", [(255, 255, 255), (205, 220, 253), (253, 238, 205)])
def test_a_narrow_leaf_on_bright_paper_is_fit_in_any_light(paper):
    picture = np.full_like(LEAF, paper)
    picture[:, 100:120] = LEAF[:, 100:120]
    assert flaw_of(picture, POOR) is None


def test_an_overexposed_leaf_is_still_sent_back():
    assert flaw_of((LEAF * 3.0).clip(0, 255).astype(np.uint8), HOPELESS) == "glare"


def verdict_on(pixels, verdict, label):
    opinion = Opinion(verdict=verdict, label=label, confidence=0.95, scores={label: 0.95})
    return checked(opinion, pixels).verdict


def test_only_green_rice_is_called_healthy():
    green = toys.leaf("healthy", 1)[0]
    yellow = green[..., [1, 1, 2]].copy()
    assert verdict_on(green, "diagnosis", "healthy") == "diagnosis"
    assert verdict_on(yellow, "diagnosis", "healthy") == "unsure"
    assert verdict_on(yellow, "diagnosis", "tungro") == "diagnosis"


def test_nobody_is_asked_to_come_closer_to_what_is_not_rice():
    landscape = _with(np.s_[:120], (150, 190, 240))
    assert verdict_on(landscape, "not_rice", "hispa") == "not_rice"
    assert verdict_on(landscape, "unsure", "hispa") == "retake"
