"""Cuts the plant out of a picture and pastes it on another background."""

import cv2
import numpy as np

from inference.data.dataset import Sample
from inference.tokens import Pixels
from inference.training.augmentation.cropping import Mask, MaskedPicture


def plant_on_paper(pixels: Pixels) -> Mask | None:
    """The plant's outline, if it lies on a plain, pale sheet."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    colour = pixels[..., :2].max(-1).astype(int) - pixels[..., 2]
    smooth = np.abs(cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_16S)) < 6
    if ((colour < 22) & (grey > 120) & smooth).mean() < 0.45:
        return None
    plant = ((colour > 26) | (grey < 90)).astype(np.uint8)
    # Lesions are often as pale as paper, so whatever the plant encloses is kept.
    closed = cv2.morphologyEx(plant, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.zeros_like(plant)
    cv2.drawContours(outline, outlines, -1, (255,), cv2.FILLED)
    return outline if outline.mean() > 4 else None


def leaf_strip(picture: MaskedPicture, sample: Sample, rng: np.random.Generator) -> Mask:
    """The outline of a strip along the veins and through the symptom, like a cut leaf."""
    side = len(picture.pixels)
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # The gradients' structure tensor gives the direction of the veins.
    across, down = np.gradient(grey)[::-1]
    xx, yy, xy = (cv2.blur(x, (side // 4, side // 4)) for x in (across**2, down**2, across * down))
    depth = cv2.distanceTransform(np.pad(picture.symptom_mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if sample.boxes:
        y, x = divmod(int(depth.argmax()), side)
        width = np.clip(depth.max() * rng.uniform(2, 3.5), 0.14 * side, 0.6 * side)
    elif sample.lesion_free:
        green = picture.pixels[..., 1].astype(np.float32) - picture.pixels[..., 2]
        leafy = np.sqrt(xx + yy) * cv2.blur(green, (side // 6, side // 6))
        y, x = map(int, np.clip(divmod(int(leafy.argmax()), side), side / 5, side * 4 / 5))
        width = rng.uniform(0.14, 0.6) * side
    else:
        y, x, width = side // 2, side // 2, rng.uniform(0.55, 0.8) * side
    normal = np.arctan2(2 * xy[y, x], xx[y, x] - yy[y, x]) / 2
    rows, columns = np.ogrid[:side, :side]
    distance = np.abs((columns - x) * np.cos(normal) + (rows - y) * np.sin(normal))
    return np.asarray(255 * (width / 2 - distance).clip(0, 1), np.uint8)


def pasted(
    picture: MaskedPicture, outline: Mask, background: Pixels, rng: np.random.Generator
) -> MaskedPicture:
    """What lies inside the outline, shrunk a little, at a random place on the background."""
    side, scale = len(background), min(1.0, rng.uniform(0.6, 1.2))
    layers = np.dstack([picture.pixels, np.minimum(picture.symptom_mask, outline), outline])
    small = cv2.resize(layers[..., :3], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    marks = cv2.resize(layers[..., 3:], small.shape[1::-1])
    top, left = rng.integers(side - len(small) + 1, size=2)
    place = np.s_[top : top + len(small), left : left + len(small)]
    cover = cv2.blur(marks[..., 1], (3, 3))[..., None] / np.float32(255)
    pixels, symptom_mask = background.copy(), np.zeros((side, side), np.uint8)
    pixels[place] = cover * small + (1 - cover) * background[place]
    symptom_mask[place] = marks[..., 0]
    return MaskedPicture(pixels, symptom_mask)
