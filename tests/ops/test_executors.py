import asyncio
import os
import signal
import wave
from contextlib import suppress

import pytest

from bot.jobs.executors.requests import ScanRequest
from bot.jobs.executors.routing import likely_kind
from inference.errors import MediaError
from inference.media.kinds import kind_of
from tests.support import toys
from tests.support.shared import SHARED, needs_shared
from tests.support.waiting import until


@pytest.fixture
def scan(executors, tmp_path):
    """Starts the scan of a photo or a clip."""
    files = {"photo": tmp_path / "a.jpg", "clip": toys.pan(tmp_path / "row.mp4")}
    files["photo"].write_bytes(toys.photo("healthy"))

    def start(kind, job_id):
        stem = tmp_path / str(job_id)
        return asyncio.create_task(executors.scan(job_id, job_id, files[kind], stem, {}))

    return start


async def paused(executor):
    await executor.start()
    os.kill(executor.pid, signal.SIGSTOP)
    return executor.pid


async def test_a_clip_does_not_wait_for_the_photos(executors, scan):
    pid = await paused(executors.photos)
    try:
        assert (await asyncio.wait_for(scan("clip", 1), 120)).kind == "clip"
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_a_process_that_is_killed_from_outside_costs_no_answer(executors, scan):
    pid, photo = await paused(executors.photos), scan("photo", 1)
    await until(lambda: executors.photos.progress(1) is not None)
    os.kill(pid, signal.SIGKILL)
    assert (await photo).label == "healthy"


async def test_a_file_that_crashes_it_twice_is_refused_and_the_rest_of_its_batch_is_not(
    executors, tmp_path, monkeypatch
):
    """Opening a named pipe blocks, so the test can kill the process on that very file."""
    photos, request = executors.photos, ScanRequest(task="scan", words={})
    (tmp_path / "good").write_bytes(toys.photo("healthy"))
    os.mkfifo(tmp_path / "bad")
    pid = await paused(photos)
    monkeypatch.setattr(photos, "capacity", 2)
    request_of = {1: ScanRequest(task="boxes", words={}), 2: request}
    bad, good = (
        asyncio.create_task(photos.run(x, x, request_of[x], tmp_path / name, tmp_path / str(x)))
        for x, name in ((1, "bad"), (2, "good"))
    )
    await until(lambda: photos.progress(2) is not None)
    os.kill(pid, signal.SIGKILL)
    await until(lambda: photos.pid != pid and photos.progress(1) is not None)
    os.kill(photos.pid, signal.SIGKILL)
    assert "could not get through" in (await bad).refusal[0]
    assert (await good).result.label == "healthy"


async def test_a_clip_that_hangs_is_refused_and_photos_go_on(executors, scan, monkeypatch):
    await paused(executors.clips)
    monkeypatch.setattr(executors.clips, "seconds", 1)
    clip = scan("clip", 1)
    assert (await scan("photo", 2)).label == "healthy"
    with pytest.raises(MediaError, match="could not get through"):
        await clip
    monkeypatch.undo()
    assert (await scan("clip", 3)).kind == "clip"


async def test_a_photo_in_the_clips_queue_is_still_scanned(executors, tmp_path):
    (still := tmp_path / "a.gif").write_bytes(toys.encoded(toys.leaf("healthy", 1)[0], "GIF"))
    assert likely_kind(still) == "clip"
    assert (await executors.scan(1, 1, still, tmp_path / "out", {})).kind == "photo"


async def test_a_voice_note_is_decoded_outside_the_servers_process(executors, tmp_path):
    with wave.open(str(note := tmp_path / "note"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(32000))
    assert await executors.convert_voice(1, 1, note, tmp_path / "out") == pytest.approx(2)
    assert (tmp_path / "out.mp3").stat().st_size
    note.write_bytes(b"no sound")
    with pytest.raises(MediaError):
        await executors.convert_voice(2, 1, note, tmp_path / "other")


@needs_shared
def test_phones_files_go_straight_to_their_own_queue():
    kinds = {}
    for path in (SHARED / "media").glob("*/*"):
        with suppress(MediaError):
            kinds[path] = kind_of(path)
    assert len(kinds) > 30 and {path: likely_kind(path) for path in kinds} == kinds
