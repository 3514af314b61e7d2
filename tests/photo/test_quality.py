import numpy as np
import pytest
from PIL import Image

from inference.media.photos import squeezed
from inference.models.classifier.quality import HOPELESS, flaw_of, grain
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
