"""Camera effects: changes of light, blur and compression."""

import cv2
import numpy as np

from inference.tokens import Pixels


def colour_jittered(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Another saturation, white balance, exposure and tone curve."""
    light = pixels.astype(np.float32) / 255
    grey = light.mean(axis=-1, keepdims=True)
    light = grey + (light - grey) * rng.uniform(0.55, 1.2)
    light *= rng.uniform(0.9, 1.1, 3) * rng.uniform(0.7, 1.15)
    return np.asarray(255 * light.clip(0, 1) ** rng.uniform(0.75, 1.35), np.uint8)


def defocused(pixels: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), np.uint8)


def smeared(pixels: Pixels, across: float, down: float) -> Pixels:
    """Motion blur from a camera that moved this many pixels while the shutter was open."""
    reach = int(max(abs(across), abs(down)) / 2) + 1
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    for share in np.linspace(-0.5, 0.5, 4 * reach):
        kernel[reach + round(share * down), reach + round(share * across)] += 1
    return np.asarray(cv2.filter2D(pixels, -1, kernel / kernel.sum()), np.uint8)


def compressed(pixels: Pixels, quality: int) -> Pixels:
    _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def with_camera_effects(pixels: Pixels, rng: np.random.Generator, blur_chance: float) -> Pixels:
    pixels = colour_jittered(pixels, rng)
    if rng.random() < blur_chance / 2:
        pixels = defocused(pixels, rng.uniform(0.5, 1.8))
    elif rng.random() < blur_chance / 2:
        pixels = smeared(pixels, *rng.uniform(-7, 7, 2))
    if rng.random() < 0.5:
        pixels = compressed(pixels, int(rng.integers(35, 90)))
    return pixels
