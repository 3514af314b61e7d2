"""Voice notes, replies and groups, through the real server and Telegram client."""

import io
import json
import zipfile

import av
import numpy as np
import pytest

from bot.chat import broadcasting
from bot.jobs import broadcasting as batches
from inference.errors import MediaError
from inference.media import voice
from storage import case_messages
from tests.support import toys
from tests.support.bot_api import Person
from tests.support.bot_chats import message_json
from tests.support.chat import ADMIN

GROUP = -100


def voice_note(seconds=2):
    """A tone as Telegram records it, with a name in its tags."""
    tone = np.sin(np.arange(seconds * 8000) * 2 * np.pi * 440 / 8000, dtype=np.float32)
    with av.open(file := io.BytesIO(), "w", "ogg") as container:
        container.metadata["artist"] = "Rina Begum"
        stream = container.add_stream("libopus", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone[None] / 2, "flt", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def replying(message_id, person):
    return {"reply_to_message": message_json(message_id, person.chat)}


async def settled(server):
    """Waits until every job is done and every message has left."""
    store = server.service.store
    sql = "SELECT 1 FROM jobs WHERE state = 'pending' UNION SELECT 1 FROM outbox"
    while True:
        change = store.next_change()
        if not await store.read(lambda db: db.execute(sql).fetchall()):
            return
        await change.wait()


def test_a_voice_note_keeps_its_sound_and_loses_its_tags(tmp_path, monkeypatch):
    source, target = tmp_path / "note", tmp_path / "note.mp3"
    source.write_bytes(voice_note(3))
    assert b"Rina" in source.read_bytes()
    assert voice.convert(source, target) == pytest.approx(3, abs=0.1)
    with av.open(target) as container:
        sound = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert abs(np.fft.rfft(sound)).argmax() * 24_000 / len(sound) == pytest.approx(440, abs=2)
    assert b"Rina" not in target.read_bytes()
    monkeypatch.setattr(voice, "MAX_SECONDS", 1)
    with pytest.raises(MediaError, match="Send a shorter one"):
        voice.convert(source, target)


@pytest.mark.parametrize("erasure", ["farmer", "case"])
async def test_a_voice_note_is_played_exported_and_erased(server, api, rina, erasure):
    admin, data = Person(api, ADMIN), server.service.settings.data
    rina.upload(toys.photo("brown_spot"), caption="Since the flood")
    await rina.reads()
    rina.upload(voice_note(), "voice")
    await rina.changes(await rina.reads(), "Ask an expert")
    await settled(server)
    assert (await admin.says("/review")).method == "sendVoice"
    assert "💬 Since the flood\n🎤 0:02" in (await admin.reads()).text
    (kept,) = data.rglob("*.mp3")
    export = zipfile.ZipFile(io.BytesIO((await rina.says("/export")).file))
    assert export.read("media/case-1-case_message-2.mp3") == kept.read_bytes()
    assert json.loads(export.read("data.json"))["case_messages"][0]["text"] == "Since the flood"

    if erasure == "farmer":
        await rina.taps(await rina.says("/forget"), 0)
    else:
        await rina.taps(await rina.says("/history"), None, "delete:1:1")
    await settled(server)
    assert await server.service.eraser.attempt()
    left = [x.read_bytes() for x in data.rglob("*") if x.is_file()]
    assert not kept.exists() and not any(b"Since the flood" in x for x in left)


async def test_a_damaged_voice_note_is_refused_and_leaves_nothing(server, rina):
    await rina.shows(toys.photo("brown_spot"))
    rina.upload(b"OggS" + bytes(500), "voice")
    await rina.reads()
    assert "Send it again" in (await rina.reads()).text
    await rina.says("/help")
    assert await server.service.store.read(case_messages.of_case, 1) == []
    assert not list(server.service.settings.data.rglob("*.mp3"))


async def test_replies_find_their_case_after_a_restart(serve, api, rina):
    admin = Person(api, ADMIN)
    async with serve() as server:
        older = await rina.changes(await rina.shows(toys.photo("brown_spot")), "expert")
        await rina.shows(toys.photo("healthy"))
        review = await admin.says("/review")
        await settled(server)
    async with serve() as server:
        admin.send(text="Which variety?", **replying(review.id, admin))
        assert "Which variety?" in (await rina.reads()).text
        await rina.says("/describe")
        rina.send(text="BR11", **replying(older.id, rina))
        await api.until(lambda: any("has replied. Case 1" in x.text for x in admin.unread()))
        thread = await server.service.store.read(case_messages.of_case, 1)
        assert [x.text for x in thread] == ["Which variety?", "BR11"]


async def test_an_officer_answers_in_the_group_and_nothing_private_shows(server, api, rina):
    await rina.says("/field Behind the school")
    await rina.shows(toys.photo("healthy"))
    rina, karim, officer = (Person(api, x, chat=GROUP) for x in (rina.id, 102, ADMIN))
    card = await rina.changes(await rina.shows(toys.photo("brown_spot")), "expert")
    await settled(server)
    karim.send(text="Mine too", **replying(card.id, karim))
    answer = officer.send(text="Is the sheath marked?", **replying(card.id, officer))
    labels = await rina.reads()
    assert labels.reply_to == answer
    rina.send(text="Yes", **replying(answer, rina))
    await rina.reads()
    assert "Only admins" in await karim.taps(labels, 0)
    assert "no longer works" in await officer.taps(labels, None, "verdicts:1")
    assert "private chat" in await officer.taps(labels, None, "review:2")
    await officer.changes(labels, "Sheath blight")
    assert "An expert says so." in (await rina.reads()).text
    thread = await server.service.store.read(case_messages.of_case, 2)
    assert [x.text for x in thread] == ["Is the sheath marked?", "Yes"]
    assert not any("school" in x.text or "Model" in x.text for x in api.sent if x.chat == GROUP)


async def test_a_broadcast_goes_on_after_a_restart(serve, api, monkeypatch):
    monkeypatch.setattr(broadcasting, "AT_ONCE", 2)
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 3600)
    admin, readers = Person(api, ADMIN), [Person(api, 101 + n) for n in range(4)]

    def reached():
        return sorted(x.chat for x in api.sent if "Meet" in x.text and x.chat != ADMIN)

    async with serve() as server:
        for reader in readers:
            await reader.says("/start")
        await admin.changes(await admin.says("/announce Meet"), "Send")
        await settled(server)
        assert len(reached()) <= 2
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 0.05)
    async with serve() as server:
        await api.until(lambda: len(reached()) >= 4)
        await settled(server)
    assert reached() == [101, 102, 103, 104]
