"""Writes frames as an MP4 that plays inline on any phone."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from inference.media.clips import TICK

# These searches take a fifth of the time, and do not make a hand-held clip smaller.
_QUICK = {"preset": "superfast", "x264-params": "partitions=none:weightp=0:scenecut=0:aq-mode=0"}
SMALL = _QUICK | {"crf": "27", "maxrate": "2400k", "bufsize": "2400k"}
"""At most about 5 MB for 15 s, since farmers pay for data."""
FAITHFUL = _QUICK | {"crf": "23"}
_BT709 = 1
_SAMPLE_RATE = 16_000


def write_clip(
    frames: Iterable[av.VideoFrame],
    path: Path,
    size: tuple[int, int],
    rate: Fraction,
    quality: dict[str, str],
) -> None:
    """`frames` are yuv420p and timed in TICKs. None of the source's sound or tags are copied."""
    with av.open(path.absolute(), "w", "mp4", {"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", rate, dict(quality))
        context = video.codec_context
        context.width, context.height = size
        video.time_base = context.time_base = TICK
        context.thread_type = "FRAME"
        context.max_b_frames = 0  # Reordered frames give a variable-rate MP4 the wrong length.
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        # Without a sound track, Telegram shows an MP4 as a looping GIF.
        audio = container.add_stream("aac", _SAMPLE_RATE, layout="mono")
        durations: dict[int | None, int] = {}
        sounded = 0

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in video.encode(frame):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        for frame in frames:
            frame.pict_type = PictureType.NONE
            durations[frame.pts] = frame.duration
            encode(frame)
            # Sound is written beside its frames, since a player waits until it has both.
            due = int(((frame.pts or 0) + frame.duration) * TICK * _SAMPLE_RATE)
            if due > sounded:
                container.mux(audio.encode(_silence(sounded, due)))
                sounded = due
        encode(None)
        container.mux(audio.encode(None))


def _silence(start: int, end: int) -> av.AudioFrame:
    silence = av.AudioFrame.from_ndarray(np.zeros((1, end - start), np.float32), "fltp", "mono")
    silence.sample_rate, silence.pts = _SAMPLE_RATE, start
    return silence
