"""Converts a photo's colours to sRGB. Wide-gamut and HDR photos look faded otherwise,
and colour is a symptom.
"""

import io
from contextlib import suppress

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageCms

Levels = NDArray[np.float32]

_SRGB = ImageCms.createProfile("sRGB")
# From linear light in other primaries to linear sRGB (ITU-R BT.2407 and SMPTE EG 432-1).
_FROM_P3 = ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982))
_FROM_BT2020 = ((1.6605, -0.5876, -0.0729), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1188))
_GAMUTS: dict[int, ArrayLike] = {
    ColorPrimaries.BT2020: _FROM_BT2020,
    ColorPrimaries.SMPTE431: _FROM_P3,
    ColorPrimaries.SMPTE432: _FROM_P3,
}
_PAPER_WHITE_NITS = 203  # ITU-R BT.2408.
_HIGHLIGHTS_FROM = 0.8


def from_profile(image: Image.Image, icc: bytes) -> Image.Image:
    with suppress(OSError, ImageCms.PyCMSError):  # Viewers, too, ignore a broken profile.
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        if not ImageCms.getProfileDescription(profile).startswith("sRGB"):
            return ImageCms.profileToProfile(image, profile, _SRGB, outputMode="RGB") or image
    return image.convert("RGB")


def from_tags(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """For HEIC and AVIF, which may name their colours by video's numbers (ITU-T H.273)."""
    image, is_pq = image.convert("RGB"), transfer == ColorTrc.SMPTE2084
    if primaries not in _GAMUTS and not is_pq:
        return image
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    # HLG is made to pass for an ordinary picture, so only PQ has a curve of its own.
    light = _pq_to_light(levels) if is_pq else _srgb_to_light(levels)
    gamut = np.array(_GAMUTS.get(primaries, np.eye(3)), np.float32)
    for top in range(0, image.height, 256):  # In strips, since floats take much memory.
        strip = image.crop((0, top, image.width, min(top + 256, image.height)))
        linear = light[np.asarray(strip)] @ gamut.T
        shown = _light_to_srgb(_tone_mapped(linear) if is_pq else linear)
        image.paste(Image.fromarray((255 * shown).round().astype(np.uint8)), (0, top))
    return image


def _pq_to_light(levels: Levels) -> Levels:
    """SMPTE ST 2084, scaled so that white paper is 1."""
    root = levels ** (1 / 78.84375)
    nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return np.asarray(nits / _PAPER_WHITE_NITS, np.float32)


def _tone_mapped(light: Levels) -> Levels:
    """Dims highlights into range. All three channels dim alike, which keeps the hue."""
    peak = light.max(axis=-1, keepdims=True).clip(_HIGHLIGHTS_FROM)
    room = 1 - _HIGHLIGHTS_FROM
    dimmed = _HIGHLIGHTS_FROM + room * np.tanh((peak - _HIGHLIGHTS_FROM) / room)
    return np.asarray(light * dimmed / peak, np.float32)


def _srgb_to_light(levels: Levels) -> Levels:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def _light_to_srgb(light: Levels) -> Levels:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
