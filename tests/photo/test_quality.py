import numpy as np
import pytest

from inference.photo.quality import HOPELESS, flaw_of
from inference.training.camera import defocused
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
