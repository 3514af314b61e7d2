"""What Telegram refuses, drops or cannot be reached for must not cost a farmer the answer."""

import asyncio
import socket

import pytest
from tenacity import wait_none

from bot.channels.telegram import channel, client, sender
from bot.chat.context import TELEGRAM
from bot.chat.messages import Attachment, Message
from inference.errors import InputError
from storage.outbox import Envelope
from tests.support import toys
from tests.support.bot_api import UNAVAILABLE, Person, failure


async def post_file(server, person, size, text=""):
    server.service.media.path("table.csv").write_bytes(bytes(size))
    message = Message(text=text, attachment=Attachment(kind="file", name="table.csv"))
    await server.service.transact(lambda x: x.post(Envelope(TELEGRAM, str(person.id)), message))


async def test_a_file_that_is_unavailable_for_a_while_is_waited_for(server, api, rina, monkeypatch):
    monkeypatch.setattr(channel, "BACKOFF", wait_none())
    api.faults["getFile"] += [failure(400, UNAVAILABLE) for _ in range(5)]
    assert (await rina.shows(toys.photo("healthy"))).text.startswith("Healthy")
    rina.upload(toys.photo("healthy"))
    api.files.clear()
    assert "Send it again" in (await rina.reads()).text


async def test_a_picture_that_is_too_large_goes_as_text_and_blocks_nothing(server, api, rina):
    api.upload_limit = 5000
    card = await rina.shows(toys.photo("brown_spot"))
    assert card.method == "sendMessage" and card.text.startswith("Brown spot")
    assert "You confirmed this." in (await rina.changes(card, 0)).text
    assert "Go close" in (await rina.says("/help")).text


async def test_an_export_that_is_too_large_is_explained(server, api, rina):
    api.upload_limit = 5000
    await rina.shows(toys.photo("healthy"))
    assert "too large" in (await rina.says("/export")).text


async def test_where_files_are_not_allowed_a_clip_is_answered_in_words(server, api, tmp_path):
    api.chats.text_only.add(-100)
    rina = Person(api, 101, chat=-100)
    rina.upload(toys.pan(tmp_path / "row.mp4").read_bytes(), "video")
    card = await api.until(lambda: next((x for x in api.sent if x.buttons), None))
    assert card.method == "sendMessage" and "Brown spot: 1" in card.text


@pytest.mark.parametrize(("stalls", "method"), [(1, "sendDocument"), (3, "sendMessage")])
async def test_an_upload_that_stalls_is_repeated_and_at_last_goes_as_text(
    serve, api, rina, monkeypatch, stalls, method
):
    monkeypatch.setattr(client, "UPLOAD_SECONDS", 1.5)
    api.stalls["sendDocument"] = stalls
    async with serve() as server:
        await post_file(server, rina, 24 * 2**20, "Your table")  # More than sockets can buffer.
        message = await rina.reads()
    assert (message.method, message.text, len(api.sent)) == (method, "Your table", 1)


async def test_an_answer_overtakes_bulk_messages_even_in_its_own_chat(
    server, api, rina, monkeypatch
):
    monkeypatch.setattr(sender, "BULK_A_SECOND", 1)

    def broadcast(context):
        for chat in (*range(1000, 1200), rina.id):
            context.post(Envelope(TELEGRAM, str(chat)), Message(text="News", bulk=True))

    await server.service.transact(broadcast)
    assert "Go close" in (await rina.says("/help")).text
    assert len(api.sent) < 50
    assert await api.until(lambda: any(x.chat == 1000 for x in api.sent))


async def test_a_voice_note_is_sent_as_one(server, rina):
    server.service.media.path("advice.ogg").write_bytes(b"OggS")
    spoken = Message(attachment=Attachment(kind="voice", name="advice.ogg", duration=4.4))
    await server.service.transact(lambda x: x.post(Envelope(TELEGRAM, str(rina.id)), spoken))
    message = await rina.reads()
    assert (message.method, message.file, message.call["duration"]) == ("sendVoice", b"OggS", "4")


async def test_telegram_is_reached_through_a_socks_proxy(serve, api, rina, monkeypatch):
    port, asked_for = int(api.url.rpartition(":")[2]), set()

    async def pipe(reader, writer):
        while data := await reader.read(2**16):
            writer.write(data)
        writer.close()

    async def socks5(reader, writer):
        await reader.readexactly(3)
        writer.write(b"\5\0")
        request = await reader.readexactly(10)
        asked_for.add((socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:])))
        answers, calls = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"\5\0\0\1" + bytes(6))
        await asyncio.gather(pipe(reader, calls), pipe(answers, writer), return_exceptions=True)

    async with await asyncio.start_server(socks5, "127.0.0.1") as proxy:
        use_proxy(monkeypatch, f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        async with serve():
            assert (await rina.shows(toys.photo("healthy"))).text.startswith("Healthy")
    assert asked_for == {("127.0.0.1", port)}


async def test_a_proxy_of_another_kind_is_named_without_its_password(context, api, monkeypatch):
    use_proxy(monkeypatch, api.url.replace("http://", "socks://rina:hunter2@"))
    with pytest.raises(InputError, match=r"ALL_PROXY must start with .*socks5://") as raised:
        client.make_bot(context.settings)
    assert "hunter2" not in str(raised.value)


def use_proxy(monkeypatch, url):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", url)
