"""Photos and clips as phones make them, from a data set's `test` photos."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.media.photos import read_photo, squeezed

RATE = 30
_ENCODERS = {
    "libx264": {"preset": "ultrafast", "crf": "25"},
    "libx265": {"preset": "ultrafast", "crf": "28", "x265-params": "log-level=none"},
}
_PHONE = {"preset": "superfast", "b": "17M", "bf": "0"}
_GRAIN = 3
"""A sensor's noise, in grey levels. Enlarged photos have none, and so are very cheap to encode."""


def photo(sample: Sample, size: tuple[int, int] = (1280, 960), file_format: str = "JPEG") -> bytes:
    heif = {"enc_params": {"preset": "ultrafast"}, "quality": 60}
    options = heif if file_format == "HEIF" else {"quality": 90}
    read_photo(sample.path).image.resize(size).save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


def clip(
    path: Path,
    samples: Sequence[Sample],
    size: tuple[int, int],
    seconds: int,
    views_a_second: float,
    codec: str = "libx264",
    repeats: int = 1,
    grainy: bool = False,
) -> Path:
    """A shaky pan along a row of photos. `repeats` plays it again, as encoding 4K is slow."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, RATE, dict(_PHONE if grainy else _ENCODERS[codec]))
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.thread_type = "FRAME"
        frames = _pan(samples, size, seconds * RATE, views_a_second / RATE, grainy)
        packets = [x for frame in (*frames, None) for x in stream.encode(frame)]
        for again in range(repeats):
            for packet in packets:
                copy, shift = av.Packet(bytes(packet)), again * seconds * RATE
                copy.pts, copy.dts = (packet.pts or 0) + shift, (packet.dts or 0) + shift
                copy.stream, copy.time_base = stream, packet.time_base
                copy.is_keyframe, copy.duration = packet.is_keyframe, 1
                container.mux(copy)
    return path


def _pan(
    samples: Sequence[Sample],
    size: tuple[int, int],
    frames: int,
    views_a_frame: float,
    grainy: bool,
) -> Iterator[av.VideoFrame]:
    (width, height), rng = size, np.random.default_rng(0)
    side = height + height // 20
    count = int((1 + frames * views_a_frame) * width / side) + 2
    row = np.hstack([squeezed(read_photo(x.path).image, (side, side)) for x in samples[:count]])
    grain = _grain(size, rng.spawn(1)[0]) if grainy else None
    for number in range(frames):
        left = round(number * views_a_frame * width + rng.uniform(0, width / 500))
        top = round((side - height) * (0.5 + 0.4 * np.sin(number / 9)))
        view = np.ascontiguousarray(row[top : top + height, left : left + width])
        if grain is not None:
            view = (view + grain[rng.integers(height) :][:height]).clip(0, 255).astype(np.uint8)
        yield av.VideoFrame.from_ndarray(view, "rgb24").reformat(format="yuv420p")


def _grain(size: tuple[int, int], rng: np.random.Generator) -> NDArray[np.int16]:
    """Twice a frame's height, so that each frame can take another part of it."""
    width, height = size
    return rng.normal(0, _GRAIN, (2 * height, width, 1)).astype(np.int16).repeat(3, 2)
