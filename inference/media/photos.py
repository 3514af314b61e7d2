"""Decodes a photo into upright sRGB, whatever phone saved it."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps

from inference.errors import MediaError
from inference.media import limits
from inference.tokens import Pixels

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # read_photo has its own limit, and a sentence for it.

PHOTO_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")
WORKING_SIDE = 1280
"""What Telegram itself keeps of a photo."""
_SRGB = ImageCms.createProfile("sRGB")
_SIDEWAYS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    """Upright, and perhaps smaller than the file."""
    size: tuple[int, int]
    """Width and height as a viewer shows the file."""


def read_photo(path: Path, longest_side: int | None = WORKING_SIDE) -> Photo:
    try:
        with Image.open(path, formats=PHOTO_FORMATS) as file:
            _check_size(file)
            size = file.size
            if longest_side and (shrink := 0.75 * longest_side / max(size)) < 1:
                file.draft(None, (int(size[0] * shrink), int(size[1] * shrink)))
            file.load()
            if file.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
                size = size[::-1]
            ImageOps.exif_transpose(file, in_place=True)
            image, profile = _opaque(file), file.info.get("icc_profile")
            if longest_side:
                image.thumbnail((longest_side, longest_side), Image.Resampling.BILINEAR, 1.5)
            return Photo(_in_srgb(image, profile), size)
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise MediaError("This photo is damaged or cut short. Send it again.") from error


def squeezed(image: Image.Image, size: tuple[int, int]) -> Pixels:
    """The whole picture at this size. Cropping instead could cut the lesion away."""
    return np.array(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def write_photo(pixels: Pixels, path: Path, quality: int = 85) -> None:
    """Pixels alone are written, so no GPS or other metadata can come along."""
    Image.fromarray(pixels).save(path, "JPEG", quality=quality)


def check_shape(width: int, height: int) -> None:
    short, long = sorted((width, height))
    if short < limits.MIN_SIDE or long > limits.MAX_SIDE_RATIO * short:
        raise MediaError(
            "At {width} × {height} pixels this picture is too small or too narrow to judge.",
            width=width,
            height=height,
        )


def _check_size(file: Image.Image) -> None:
    most = limits.MAX_JPEG_PIXELS if file.format in ("JPEG", "MPO") else limits.MAX_PHOTO_PIXELS
    if file.width * file.height > most:
        raise MediaError(
            "This photo has over {limit} megapixels. Send a smaller one.", limit=most // 10**6
        )
    check_shape(*file.size)


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "CMYK", "L") else image.convert("RGB")


def _in_srgb(image: Image.Image, icc: bytes | None) -> Image.Image:
    """Wide-gamut phone photos look faded unless converted, and colour is a symptom."""
    if icc:
        with suppress(OSError, ImageCms.PyCMSError):  # Viewers, too, ignore a broken profile.
            profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
            if not ImageCms.getProfileDescription(profile).startswith("sRGB"):
                return ImageCms.profileToProfile(image, profile, _SRGB, outputMode="RGB") or image
    return image.convert("RGB")
