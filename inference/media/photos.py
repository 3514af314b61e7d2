"""Decodes a photo into upright sRGB, whatever phone saved it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from inference.errors import MediaError
from inference.media import colours, limits
from inference.media.admission import PixelBudget
from inference.tokens import Pixels

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # read_photo has its own limit, and a sentence for it.
# The C allocator returns only blocks over 32 MB at once. Smaller ones stay with each thread.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]

PHOTO_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")
SMALLEST_REPLY = 640
WORKING_SIDE = 1280
"""What Telegram itself keeps of a photo."""
_JPEG = ("JPEG", "MPO")
_JPEG_END = b"\xff\xd9"
_DECODING = PixelBudget(limits.MAX_PIXELS_AT_ONCE)
# By EXIF orientation. ImageOps.exif_transpose also rewrites the tags, and fails on mistyped ones.
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    """Upright, and perhaps smaller than the file."""
    size: tuple[int, int]
    """Width and height as a viewer shows the file."""


def read_photo(path: Path, longest_side: int | None = WORKING_SIDE) -> Photo:
    """Waits while other threads are decoding too many pixels."""
    with _DECODING.admit(count_pixels(path)), _refusing_damage():
        try:
            return _decoded(path, longest_side)
        except OSError:
            if not _is_jpeg_with_every_row(path):
                raise
        return _decoded(io.BytesIO(path.read_bytes() + _JPEG_END), longest_side)


def count_pixels(path: Path) -> int:
    """From the header alone. Refuses a photo that is past the limits."""
    with _refusing_damage(), Image.open(path, formats=PHOTO_FORMATS) as file:
        most = limits.MAX_JPEG_PIXELS if file.format in _JPEG else limits.MAX_PHOTO_PIXELS
        if file.width * file.height > most:
            raise MediaError(
                "This photo has over {limit} megapixels. Send a smaller one.", limit=most // 10**6
            )
        check_shape(*file.size)
        return file.width * file.height


def squeezed(image: Image.Image, size: tuple[int, int]) -> Pixels:
    """The whole picture at this size. Cropping instead could cut the lesion away."""
    return np.array(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def legible(image: Image.Image) -> Pixels:
    """A small photo is enlarged in a reply, so that its label can be read."""
    zoom = SMALLEST_REPLY / max(image.size)
    if zoom <= 1:
        return np.array(image)
    return squeezed(image, (round(image.width * zoom), round(image.height * zoom)))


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


def damaged_photo() -> MediaError:
    return MediaError("This photo is damaged or cut short. Send it again.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (MediaError, MemoryError):
        raise
    except Exception as error:  # Pillow's parsers raise errors of every type on broken bytes.
        raise damaged_photo() from error


def _decoded(source: Path | io.BytesIO, longest_side: int | None) -> Photo:
    with Image.open(source, formats=PHOTO_FORMATS) as file:
        size = file.size
        if longest_side and (shrink := 0.75 * longest_side / max(size)) < 1:
            file.draft(None, (int(size[0] * shrink), int(size[1] * shrink)))
        file.load()
        orientation, image = _orientation(file), _opaque(file)
    if longest_side:
        image.thumbnail((longest_side, longest_side), Image.Resampling.BILINEAR, 1.5)
    if icc := file.info.get("icc_profile"):
        image = colours.from_profile(image, icc)
    else:
        image = colours.from_tags(image, *_colour_tags(file, source))
    file.close()  # Frees its pixels before the next copy is made.
    if orientation in _UPRIGHTING:
        image = image.transpose(_UPRIGHTING[orientation])
    return Photo(image, size[::-1] if orientation in _SIDEWAYS else size)


def _is_jpeg_with_every_row(path: Path) -> bool:
    """Given an end marker, Pillow would paint missing rows grey. FFmpeg can be told to refuse."""
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode", "lowres": "3"}
    try:
        return bool(decoder.decode(av.Packet(path.read_bytes())))
    except av.FFmpegError:
        return False


def _orientation(file: Image.Image) -> int:
    try:
        return int(file.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers, too, show a photo whose tags are broken.
        return 1


def _colour_tags(file: Image.Image, source: Path | io.BytesIO) -> tuple[int, int]:
    """The numbers of the primaries and the transfer curve, or zeros."""
    if file.format == "AVIF":  # Pillow does not pass its tags on.
        with av.open(source, "r", "mp4") as container:
            context = container.streams.video[0].codec_context
            return context.color_primaries, context.color_trc
    tags = file.info.get("nclx_profile", {})
    return tags.get("color_primaries", 0), tags.get("transfer_characteristics", 0)


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        layer = image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    return image if image.mode in ("RGB", "CMYK", "L") else image.convert("RGB")
