"""Draws on a video frame's YUV planes, which spares every frame a round trip through RGB."""

from functools import lru_cache

import av
import cv2
import numpy as np

from inference.media.drawing import line_width
from inference.media.lettering import Colour, paste, plate
from inference.result import Box
from inference.tokens import Pixels

# BT.709, limited range: what write_clip declares.
_TO_YUV = np.array(
    [
        [0.1826, 0.6142, 0.0620, 16],
        [-0.1006, -0.3386, 0.4392, 128],
        [0.4392, -0.3989, -0.0403, 128],
    ]
)
_SUBSAMPLING = (1, 2, 2)


class Overlay:
    def __init__(self, frame: av.VideoFrame) -> None:
        frame.make_writable()  # The decoder may still predict later frames from this one.
        self._planes = [
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[
                : plane.height, : plane.width
            ]
            for plane in frame.planes
        ]
        self._width = frame.width

    def box(self, box: Box, colour: Colour) -> None:
        half = (line_width(self._planes[0]) + 1) // 2
        values = _TO_YUV @ (*colour, 1)
        for plane, value, step in zip(self._planes, values, _SUBSAMPLING, strict=True):
            left, top, right, bottom = (side // 2 * 2 // step for side in box)
            line = 2 * half // step
            for rows, columns in (
                (slice(top, top + line), slice(left, right)),
                (slice(max(0, bottom - line), bottom), slice(left, right)),
                (slice(top, bottom), slice(left, left + line)),
                (slice(top, bottom), slice(max(0, right - line), right)),
            ):
                plane[rows, columns] = round(value)

    def text(self, text: str, colour: Colour, left: int, top: int, height: int) -> None:
        patches = _yuv_plate(text, height, colour, self._width)
        for plane, patch, step in zip(self._planes, patches, _SUBSAMPLING, strict=True):
            paste(plane, patch, left // 2 * 2 // step, top // 2 * 2 // step)


@lru_cache(maxsize=256)
def _yuv_plate(text: str, height: int, colour: Colour, widest: int) -> tuple[Pixels, ...]:
    rgb = plate(text, height, colour, widest=widest)
    rgb = rgb[: rgb.shape[0] // 2 * 2 or None, : rgb.shape[1] // 2 * 2]
    yuv = np.asarray(cv2.transform(rgb, _TO_YUV), np.uint8)
    return tuple(yuv[::step, ::step, plane].copy() for plane, step in enumerate(_SUBSAMPLING))
