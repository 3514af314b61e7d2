"""A seeded virtual camera that films a row of boxed photos, as we have no annotated real clips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from scipy.ndimage import gaussian_filter1d

from inference.data.dataset import Sample
from inference.evaluation.mot import AnnotatedClip, write_annotations
from inference.media.clips import TICK
from inference.media.encoding import write_clip
from inference.media.geometry import Floats, moved, share_inside
from inference.media.photos import read_photo, squeezed
from inference.result import Lesion
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused, smeared

RATE = 30
IN_VIEW = 0.5
"""A lesion is on a frame when this much of its box is."""
_PHONE_ENCODING = {"preset": "superfast", "crf": "24"}


@dataclass(frozen=True)
class Take:
    """How one clip is filmed."""

    seed: int
    seconds: float = 6
    """One way."""
    returns: bool = False
    size: tuple[int, int] = (854, 480)


def film(samples: Sequence[Sample], take: Take, folder: Path) -> AnnotatedClip:
    """Pans along the photos with zoom, shake, swaying leaves, blur and changing exposure."""
    row, boxes = _row(samples, take.size[1])
    labels = [box.label for sample in samples for box in sample.boxes]
    lesions = [Lesion(id=n, label=x, score=1, boxes={}) for n, x in enumerate(labels, 1)]
    view = np.array([0, 0, *take.size], float)

    def frames() -> Iterator[av.VideoFrame]:
        for index, (pixels, shown) in enumerate(_shoot(row, boxes, take)):
            for number in np.flatnonzero(share_inside(shown, view) >= IN_VIEW):
                x1, y1, x2, y2 = (
                    shown[number].clip(0, np.tile(take.size, 2)).round().astype(int).tolist()
                )
                lesions[number].boxes[index] = x1, y1, x2, y2
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)
            frame.time_base, frame.duration = TICK, int(1 / TICK / RATE)
            frame.pts = index * frame.duration
            yield frame

    folder.mkdir(parents=True, exist_ok=True)
    write_clip(frames(), folder / "clip.mp4", take.size, Fraction(RATE), _PHONE_ENCODING)
    seen = [lesion for lesion in lesions if lesion.boxes]
    write_annotations(folder, seen)
    return AnnotatedClip(folder / "clip.mp4", seen)


def _row(samples: Sequence[Sample], height: int) -> tuple[Pixels, Floats]:
    pictures, boxes, left = [], [np.empty((0, 4))], 0
    for sample in samples:
        photo = read_photo(sample.path)
        width = round(height * photo.size[0] / photo.size[1])
        pictures.append(squeezed(photo.image, (width, height)))
        corners = np.array([box.corners for box in sample.boxes]).reshape(-1, 4)
        boxes.append(corners * ([width, height] * 2) + [left, 0] * 2)
        left += width
    return np.hstack(pictures), np.concatenate(boxes)


def _shoot(row: Pixels, boxes: Floats, take: Take) -> Iterator[tuple[Pixels, Floats]]:
    (width, height), one_way = take.size, round(take.seconds * RATE)
    count, streams = one_way * (1 + take.returns), iter(np.random.default_rng(take.seed).spawn(9))

    def smooth_noise(seconds: float) -> Floats:
        """Of unit variance. The way out is the same whether or not the camera returns."""
        noise = gaussian_filter1d(next(streams).normal(size=2 * one_way), seconds * RATE)
        return np.asarray(noise * np.sqrt(2 * np.sqrt(np.pi) * seconds * RATE))[:count]

    pace = np.exp(0.5 * smooth_noise(0.5))
    along = np.cumsum(pace[:one_way]) / pace[:one_way].sum()
    along = np.concatenate([along, 1 - np.cumsum(pace[one_way:]) / pace[one_way:].sum()])
    zoom = (1.16 + 0.08 * smooth_noise(1.2)).clip(1.07, 1.4)
    reach = np.minimum(width / zoom / 2 + 0.02 * height, row.shape[1] / 2)
    x = reach + along * (row.shape[1] - 2 * reach) + 0.006 * height * smooth_noise(0.08)
    y = height * (0.5 + 0.006 * smooth_noise(0.08))
    tilt, exposure, defocus = (
        0.5 * smooth_noise(0.4),
        np.exp(0.12 * smooth_noise(0.8)),
        smooth_noise(0.4),
    )
    wind = 0.008 * height * smooth_noise(0.25)

    for index in range(count):
        camera = cv2.getRotationMatrix2D((x[index], y[index]), tilt[index], zoom[index])
        camera[:, 2] += (width / 2 - x[index], height / 2 - y[index])
        pixels, shown = _swayed_view(row, boxes, camera, wind[index], take.size)
        shutter = 0.5 * zoom[index]
        before = max(0, index - 1)
        pixels = smeared(pixels, shutter * (x[index] - x[before]), shutter * (y[index] - y[before]))
        if defocus[index] > 0.7:
            pixels = defocused(pixels, (defocus[index] - 0.65) * height / 200)
        yield np.asarray(cv2.convertScaleAbs(pixels, alpha=exposure[index]), np.uint8), shown


def _swayed_view(
    row: Pixels, boxes: Floats, camera: Floats, wind: float, size: tuple[int, int]
) -> tuple[Pixels, Floats]:
    """Neighbouring plants lean opposite ways, so no single motion explains a frame."""

    def lean(places: Floats) -> Floats:
        sideways = wind * np.sin(7 * places[..., 0] / size[1]) * (1.5 - places[..., 1] / size[1])
        return np.stack([sideways, np.zeros_like(sideways)], axis=-1)

    cells = np.stack(
        np.meshgrid(
            *((np.arange(n) + 0.5) * side / n for n, side in zip((64, 36), size, strict=True))
        ),
        -1,
    )
    places = cv2.transform(cells, cv2.invertAffineTransform(camera))
    leaning = cv2.resize(lean(places).astype(np.float32), size)
    grid = cv2.transform(_pixel_grid(size), cv2.invertAffineTransform(camera))
    pixels = cv2.remap(row, grid - leaning, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shift = np.tile(lean((boxes[:, :2] + boxes[:, 2:]) / 2), 2)
    return np.asarray(pixels, np.uint8), moved(boxes + shift, camera)


@cache
def _pixel_grid(size: tuple[int, int]) -> Floats:
    return np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).astype(np.float32)
