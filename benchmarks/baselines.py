"""What paddyscan is timed against."""

import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

import av
import torch
import torchvision


def resnet_seconds() -> float:
    """One bare forward pass of the published classifier: ResNet-50 at 500 px."""
    network, picture = torchvision.models.resnet50().eval(), torch.rand(1, 3, 500, 500)
    with torch.inference_mode():
        return statistics.median(timeit.repeat(lambda: network(picture), number=1, repeat=9))


def import_seconds() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    return time.perf_counter() - start


def decode_seconds(clip: Path) -> float:
    start = time.perf_counter()
    with av.open(clip) as source:
        source.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in source.decode(video=0):
            pass
    return time.perf_counter() - start


def transcode_seconds(clip: Path, out: Path) -> float:
    """Decoding and encoding alone, with libx264 veryfast at the same size, on every core."""
    start = time.perf_counter()
    with av.open(clip) as source, av.open(out, "w") as target:
        stream = source.streams.video[0]
        copy = target.add_stream("libx264", stream.average_rate, {"preset": "veryfast"})
        copy.codec_context.width, copy.codec_context.height = (
            stream.codec_context.width,
            stream.codec_context.height,
        )
        stream.codec_context.thread_type, copy.codec_context.thread_type = "AUTO", "FRAME"
        for frame in source.decode(stream):
            frame.pict_type = av.video.frame.PictureType.NONE
            target.mux(copy.encode(frame))
        target.mux(copy.encode(None))
    return time.perf_counter() - start
