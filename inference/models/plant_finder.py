"""Tells the patches that show the photographed plant from those of screens, stamps and borders."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel
from torch import nn

from inference.media.geometry import Floats
from inference.models.model_file import load_tensors
from inference.models.registry import SHIPPED
from inference.models.runtime import cache_name
from inference.tokens import TOKEN_SCALE, BackboneSpec, Pixels, Tokens

PLANT_FINDER = SHIPPED / "plant_finder.safetensors"
SURELY_CLUTTER = -3.0
"""Only a patch with a lower logit is painted over, since an unusual lesion can score below 0."""
MOST_TILES = 3
_SMALLEST_PART, _LARGEST_MARK = 0.015, 0.15
"""Shares of an area. What is larger than a mark is background, and is left as it is."""
_SMALLEST_TILE = 150
"""In pixels. A smaller crop would be enlarged to a blur."""
_FINENESS = 8
"""Scores are interpolated, which places an edge more finely than a patch."""


class FinderCard(BaseModel, frozen=True, extra="forbid"):
    backbone: str
    """The cache name of the backbone whose tokens it reads."""
    depth: int


class PlantFinder(nn.Sequential):
    """A small network that scores each patch alone."""

    def __init__(self, depth: int) -> None:
        super().__init__(nn.Linear(depth, 64), nn.GELU(), nn.Linear(64, 1))

    @classmethod
    def load(cls, backbone: BackboneSpec, path: Path = PLANT_FINDER) -> "PlantFinder | None":
        """None for another backbone than it was trained on, whose tokens it cannot read."""
        card, tensors = load_tensors(path, FinderCard)
        if card.backbone != cache_name(backbone):
            return None
        finder = cls(card.depth)
        finder.load_state_dict(tensors)
        return finder.eval()

    @torch.no_grad()
    def logits(self, tokens: Tokens) -> NDArray[np.float32]:
        """By row and column: above 0 where a patch shows the plant."""
        return np.asarray(self(torch.tensor(tokens) / TOKEN_SCALE)[..., 0].numpy())


def plant_parts(logits: NDArray[np.float32]) -> Floats:
    """A box around each large part of the plant, in shares of the picture, largest first."""
    fine = cv2.resize(logits, None, fx=_FINENESS, fy=_FINENESS, interpolation=cv2.INTER_LINEAR)
    # Closing the gaps keeps a pen stroke from cutting the plant in two.
    gap = np.ones((2 * _FINENESS + 1,) * 2, np.uint8)
    plant = cv2.morphologyEx((fine > 0).astype(np.uint8), cv2.MORPH_CLOSE, gap)
    _, numbers, statistics, _ = cv2.connectedComponentsWithStats(plant)
    areas = np.asarray(statistics[1:, cv2.CC_STAT_AREA])
    least = max(_SMALLEST_PART * plant.size, areas.max(initial=0) / 4)
    largest = (x + 1 for x in np.argsort(-areas)[:MOST_TILES] if areas[x] >= least)
    boxes = [_trimmed_box((numbers == number) & (fine > 0)) for number in largest]
    return np.asarray(np.reshape(boxes, (-1, 4)) / np.tile(plant.shape[::-1], 2))


def _trimmed_box(part: NDArray[np.bool_]) -> tuple[int, ...]:
    """Without the outer rows and columns that hold little of it, as beside a stamp."""
    counts = part.sum(0), part.sum(1)
    across, down = (np.flatnonzero(x >= 0.55 * np.median(x[x > 0])) for x in counts)
    return across[0], down[0], across[-1] + 1, down[-1] + 1


def without_marks(pixels: Pixels, tile: Floats, logits: NDArray[np.float32]) -> Pixels:
    """Paints over the pixels of cluttered patches whose colours the plant's patches lack.

    `pixels` show this `tile` of the picture that `logits` are of.
    """
    rows, columns = pixels.shape[:2]
    whole = Image.fromarray((logits < SURELY_CLUTTER).astype(np.float32))
    box = (tile.clip(0, 1) * np.tile(whole.size, 2)).tolist()
    clutter = np.asarray(whole.resize((columns, rows), Image.Resampling.BILINEAR, box)) > 0.1
    colours = (pixels // 32) @ np.array([64, 8, 1])
    inside, outside = (np.bincount(colours[x], minlength=512) for x in (clutter, ~clutter))
    foreign = clutter & (inside > 8 * outside)[colours]
    if foreign.mean() > _LARGEST_MARK:
        return pixels
    marks = cv2.dilate(foreign.astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(cv2.inpaint(pixels, marks, 2, cv2.INPAINT_TELEA), np.uint8)


def tiles_of(parts: Floats, size: tuple[int, int]) -> Floats:
    """Boxes that cover the parts and are square enough to squeeze. A long part gets several."""
    tiles = []
    for part in parts * np.tile(size, 2):
        sides = part[2:] - part[:2]
        count = int(np.clip(sides.max() / sides.min() / 1.2, 1, MOST_TILES // len(parts)))
        step = sides * (sides == sides.max()) / count
        tile = np.where(step > 0, step, sides)
        wide = np.minimum(np.maximum(tile, max(tile.max() / 1.5, _SMALLEST_TILE)), size)
        for number in range(count):
            corner = (part[:2] + number * step - (wide - tile) / 2).clip(0, size - wide)
            tiles.append([*corner, *(corner + wide)])
    return np.asarray(np.reshape(tiles, (-1, 4)) / np.tile(size, 2))
