"""Rewrites a voice note as MP3, which every browser and Telegram can play."""

from pathlib import Path

import av

from inference.errors import MediaError

ENDING = ".mp3"
MAX_SECONDS = 180
_RATE, _BITS_A_SECOND = 24_000, 32_000
# Never a playlist, which would make FFmpeg open other files.
_CONTAINERS_ONLY = {"format_whitelist": "ogg,mp3,mov,matroska,wav"}


def too_long() -> MediaError:
    return MediaError(
        "This voice note is over {limit} minutes. Send a shorter one.", limit=MAX_SECONDS // 60
    )


def convert(source: Path, target: Path) -> float:
    """Returns the length in seconds. Only the sound is copied, and none of the file's tags."""
    seconds = 0.0
    with source.open("rb") as file, av.open(target, "w", "mp3", {"id3v2_version": "0"}) as output:
        stream = output.add_stream("libmp3lame", _RATE, layout="mono", bit_rate=_BITS_A_SECOND)
        try:
            with av.open(file, "r", container_options=_CONTAINERS_ONLY) as container:
                for frame in container.decode(audio=0):
                    if (seconds := seconds + frame.samples / frame.sample_rate) > MAX_SECONDS + 1:
                        raise too_long()
                    frame.pts = None
                    output.mux(stream.encode(frame))
        except (av.FFmpegError, IndexError, ValueError) as error:
            raise _unreadable() from error
        if not seconds:
            raise _unreadable()
        output.mux(stream.encode())
    return seconds


def _unreadable() -> MediaError:
    return MediaError("I could not fetch this file. Send it again.")
