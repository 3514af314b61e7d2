"""Decodes a clip as a stream of timed frames, and turns and scales them for each use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition
from av.video.stream import VideoStream

from inference.errors import MediaError
from inference.media import limits
from inference.media.clip_colours import Filters, scaling_to_bt709
from inference.media.photos import check_shape

TICK = Fraction(1, 90_000)
"""The unit of every frame's `pts` and `duration`."""

# Playlists and concat scripts would make FFmpeg open other files or addresses.
_CONTAINERS_ONLY = {
    "format_whitelist": "mov,matroska,avi,gif,mpegts,mpeg,flv,asf",
    "protocol_whitelist": "none",
}
# By the signs of the display matrix's rotation part.
_UPRIGHTING = {
    (-1, 0, 0, 1): (("hflip", ""),),
    (1, 0, 0, -1): (("vflip", ""),),
    (-1, 0, 0, -1): (("hflip", ""), ("vflip", "")),
    (0, 1, -1, 0): (("transpose", "clock"),),
    (0, -1, 1, 0): (("transpose", "cclock"),),
    (0, 1, 1, 0): (("transpose", "cclock_flip"),),
    (0, -1, -1, 0): (("transpose", "clock_flip"),),
}


@dataclass(frozen=True)
class Clip:
    path: Path
    size: tuple[int, int]
    """Width and height as a player shows them."""
    uprighting: Filters
    rate: Fraction
    declared_seconds: float
    """0 if the file does not say."""

    @classmethod
    def open(cls, path: Path) -> "Clip":
        with _video(path) as (container, stream):
            seconds = (container.duration or 0) / av.time_base
            _check_length(seconds, stream.frames)
            _check_frame_size(stream.codec_context.width, stream.codec_context.height)
            frame = next(container.decode(stream), None)
            if frame is None:
                raise _damaged()
            uprighting = _uprighting(frame)
            size = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
            size = size[::-1] if _transposes(uprighting) else size
            check_shape(*size)
            declared = float((stream.duration or 0) * (stream.time_base or 0))
            rate = stream.guessed_rate or Fraction(30)
            return cls(path, size, uprighting, Fraction(rate.numerator, rate.denominator), declared)

    def frames(self) -> Iterator[av.VideoFrame]:
        """Frames as stored, timed in TICKs that start at 0 and always rise."""
        with _video(self.path) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            ticks = (stream.time_base or TICK) / TICK
            first: int | None = None
            start, end = -1, 0
            for count, frame in enumerate(container.decode(stream), 1):
                first = frame.pts if first is None else first
                stated = -1 if frame.pts is None else round((frame.pts - (first or 0)) * ticks)
                start = stated if stated > start else end
                duration = max(1, round(frame.duration * ticks or 1 / self.rate / TICK))
                end = start + duration
                _check_length(float(end * TICK), count)
                _check_frame_size(frame.width, frame.height)
                frame.time_base = TICK
                frame.pts, frame.duration = start, duration
                yield frame
            # Scanning half a clip could call a diseased row healthy.
            if end * TICK < 0.9 * self.declared_seconds - 0.5:
                raise _damaged()


class Converter:
    """Makes a clip's frames upright, of one size and pixel format, and in standard range."""

    def __init__(self, clip: Clip, size: tuple[int, int], pixel_format: str) -> None:
        self._uprighting = clip.uprighting
        self._stored_size = size[::-1] if _transposes(clip.uprighting) else size
        self._format = pixel_format
        self._graph: Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        self._graph = self._graph or self._build(frame)
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _build(self, frame: av.VideoFrame) -> Graph:
        graph = Graph()
        source = graph.add(
            "buffer",
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={TICK}"
            f":range={int(frame.color_range)}",
        )
        steps = (
            *scaling_to_bt709(frame, self._stored_size, self._format),
            ("format", self._format),
            *self._uprighting,
            ("buffersink", ""),
        )
        graph.link_nodes(source, *(graph.add(name, args or None) for name, args in steps))
        graph.configure()
        return graph


@contextmanager
def _video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", container_options=_CONTAINERS_ONLY)
        except (av.FFmpegError, OSError) as error:
            file.seek(4)
            if file.read(4) == b"ftyp":
                raise _damaged() from error
            raise MediaError("This file is not a photo or a clip that I can read.") from error
        with container:
            films = [
                stream
                for stream in container.streams.video
                if not stream.disposition & Disposition.attached_pic
            ]
            if not films:
                raise MediaError("This file has sound but no picture. Send a photo or a clip.")
            if films[0].codec_context is None:
                raise MediaError("This file is not a photo or a clip that I can read.")
            try:
                yield container, films[0]
            except av.FFmpegError as error:
                raise _damaged() from error


def _uprighting(frame: av.VideoFrame) -> Filters:
    # `frame.rotation` would miss the mirroring that front cameras add.
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return ()
    a, b, c, d = np.sign(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]).tolist()
    return _UPRIGHTING.get((a, b, c, d), ())


def _transposes(filters: Filters) -> bool:
    return any(name == "transpose" for name, _ in filters)


def _damaged() -> MediaError:
    return MediaError("This clip is damaged or cut short. Send it again.")


def _check_length(seconds: float, frames: int) -> None:
    if seconds > limits.MAX_CLIP_SECONDS + 1 or frames > limits.MAX_CLIP_FRAMES:
        raise MediaError(
            "This clip is over {seconds} seconds or {frames} frames. Send a shorter one.",
            seconds=limits.MAX_CLIP_SECONDS,
            frames=limits.MAX_CLIP_FRAMES,
        )


def _check_frame_size(width: int, height: int) -> None:
    if width * height > limits.MAX_FRAME_PIXELS:
        raise MediaError("This clip is larger than 8K. Film at a lower resolution.")
