from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.errors import MediaError
from inference.media import encoding, limits
from inference.media.clips import Clip, Converter
from inference.media.drawing import colour_of
from inference.media.kinds import kind_of
from inference.media.overlay import Overlay
from inference.outputs import reply_size
from tests.support.toys import pan, write_frames

FRAME = np.zeros((48, 64, 3), np.uint8)
FRAME[:16, :16] = 255


def rewritten(path, draw=lambda overlay: None):
    clip, out = Clip.open(path), path.with_name("out.mp4")
    size = reply_size(clip.size)

    def frames():
        for frame in map(Converter(clip, size, "yuv420p"), clip.frames()):
            draw(Overlay(frame))
            yield frame

    encoding.write_clip(frames(), out, size, clip.rate, encoding.FAITHFUL)
    with av.open(out) as container:
        stream = container.streams.video[0]
        return list(container.decode(stream)), float(stream.duration * stream.time_base)


@pytest.mark.parametrize("degrees", [0, 90, -90, 180])
def test_a_turned_clip_comes_back_upright_without_a_flag(tmp_path, degrees):
    (frame, *_), _ = rewritten(write_frames(tmp_path / "a.mp4", [FRAME] * 3, rotation=degrees))
    expected = np.rot90(FRAME, degrees // 90)
    assert frame.rotation == 0
    assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - expected).mean() < 3


@pytest.mark.parametrize(
    ("name", "options", "seconds"),
    [
        ("a.mp4", {"rate": Fraction(30000, 1001)}, 6 * 1.001 / 30),
        ("a.mkv", {"times": [500, 540, 900, 910, 1500, 1540], "rate": Fraction(25)}, 1.08),
        ("a.avi", {"codec": "mpeg4"}, 0.4),
        ("a.gif", {"codec": "gif", "rate": Fraction(10)}, 0.6),
    ],
)
def test_length_and_frames_are_kept(tmp_path, name, options, seconds):
    path = write_frames(tmp_path / name, [np.roll(FRAME, n, 1) for n in range(6)], **options)
    frames, length = rewritten(path)
    assert (kind_of(path), len(frames)) == ("clip", 6)
    assert length == pytest.approx(seconds, abs=0.03)


@given(st.integers(16, 8000), st.integers(16, 8000))
def test_reply_sizes_are_even_and_at_most_720p(width, height):
    size = reply_size((width, height))
    assert size[0] % 2 == size[1] % 2 == 0 and min(size) <= 720 and max(size) <= 1280
    assert size[0] <= width and size[1] <= height


@pytest.mark.parametrize("label", ["sheath_blight", "stem_borer", "brown_spot"])
def test_a_box_keeps_its_colour_through_the_encoder(tmp_path, label):
    path = write_frames(tmp_path / "a.mp4", [np.zeros((720, 1280, 3), np.uint8)] * 2)
    (_, frame), _ = rewritten(
        path, lambda overlay: overlay.box((96, 96, 400, 400), colour_of(label))
    )
    pixels = frame.to_ndarray(format="rgb24").astype(int)
    assert np.abs(pixels[200, 98] - colour_of(label)).max() < 25
    assert pixels[200, 200].max() < 10


def test_sound_is_stored_beside_its_frames_so_that_a_clip_plays_while_it_loads(tmp_path):
    rewritten(write_frames(tmp_path / "a.mp4", [FRAME] * 150, Fraction(5)))
    with av.open(tmp_path / "out.mp4") as container:
        packets = sorted((x for x in container.demux() if x.size), key=lambda x: x.pos)
        times = [float(x.pts * x.time_base) for x in packets]
        assert container.streams.audio[0].duration == pytest.approx(30 * 16_000, abs=2000)
    assert (np.maximum.accumulate(times) - times).max() < 0.5


def test_a_playlist_cannot_open_another_file(tmp_path):
    other = write_frames(tmp_path / "other.ts", [FRAME] * 9)
    for name, text in (
        ("a.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n"),
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
    ):
        (tmp_path / name).write_text(text)
        with pytest.raises(MediaError, match="not a photo or a clip"):
            kind_of(tmp_path / name)


def test_tags_in_an_old_encoding_do_no_harm(tmp_path):
    path = pan(tmp_path / "a.avi", codec="mpeg4")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "稻田".encode("gbk")))
    assert len(list(Clip.open(path).frames())) == 33


def test_half_a_clip_is_refused(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8)
    rewritten(write_frames(tmp_path / "a.mp4", list(noise)))
    for path in (tmp_path / "a.mp4", tmp_path / "out.mp4"):  # Index last, and index first.
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.raises(MediaError, match="cut short"):
            list(Clip.open(path).frames())


def test_a_long_clip_is_refused_before_it_is_decoded(tmp_path):
    path = write_frames(tmp_path / "a.mp4", [FRAME] * (limits.MAX_CLIP_SECONDS + 5), Fraction(1))
    with pytest.raises(MediaError, match="over 120 seconds"):
        Clip.open(path)
