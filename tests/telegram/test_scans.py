import asyncio
import csv
import io
import json
import zipfile
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from tests.support import toys
from tests.support.bot_api import Person
from tests.support.chat import ADMIN


@pytest.mark.parametrize("kind", ["photo", "document"])
async def test_a_photo_comes_back_labelled(server, rina, kind):
    sent = rina.upload(toys.photo("brown_spot"), kind)
    answer = await rina.reads()
    assert (answer.method, answer.reply_to) == ("sendPhoto", sent)
    assert answer.text.startswith("Brown spot\n") and "%" in answer.text
    red, green, blue = np.asarray(Image.open(io.BytesIO(answer.call["photo"])))[4, -4].tolist()
    assert blue > 200 and max(red, green) < 100


async def test_an_iphone_photo_sent_as_a_file(server, rina):
    heic = toys.encoded(toys.leaf("sheath_blight", 1000)[0], "HEIF")
    assert (await rina.shows(heic, "document")).text.startswith("Sheath blight")


@pytest.mark.parametrize("kind", ["video", "video_note", "animation", "document"])
async def test_a_clip_comes_back_once_with_its_counts(server, rina, api, tmp_path, kind):
    answer = await rina.shows(toys.pan(tmp_path / "row.mp4").read_bytes(), kind)
    assert [message.method for message in api.sent if "⏳" not in message.text] == [
        "sendPhoto",
        "sendVideo",
    ]
    assert "Brown spot: 1" in answer.text and "Sheath blight: 1" in answer.text
    assert answer.call["supports_streaming"] == "true"
    with av.open(io.BytesIO(answer.call["video"])) as clip:
        assert clip.streams.video[0].frames == 33


async def test_buttons_work_after_a_restart_and_only_for_the_sender(serve, api):
    rina, karim = Person(api, 101, chat=-100), Person(api, 102, chat=-100)
    async with serve():
        answer = await rina.shows(toys.photo("brown_spot"))
    async with serve():
        assert "Only the person who sent this" in await karim.taps(answer, 0)
        assert "You confirmed this." in (await rina.changes(answer, 0)).text
        await rina.changes(answer, 1)
        assert "You corrected this." in (await rina.changes(answer, "Sheath blight")).text
        report = await rina.says("/report@Rice_Bot")
    assert report.method == "sendPhoto"
    assert "Sheath blight: 1" in report.text and "Brown spot" not in report.text


async def test_a_button_shows_the_boxes_on_a_photo(server, rina):
    await rina.taps(await rina.shows(toys.photo("sheath_blight")), "Show marks")
    boxed = await rina.reads()
    assert (boxed.method, boxed.text) == ("sendPhoto", "Marks found: 1")


async def test_an_album_gets_one_answer_and_a_latecomer_its_own(server, api, rina):
    karim = Person(api, 102)
    for seed in (1000, 1001, 1002):
        rina.upload(toys.photo("brown_spot", seed), media_group_id="7")
        karim.upload(toys.photo("sheath_blight", seed), media_group_id="7")
        await asyncio.sleep(0.3)
    for person, name in ((rina, "Brown spot"), (karim, "Sheath blight")):
        answer = await person.reads()
        assert answer.text.startswith(name) and "Photos used: 3" in answer.text
    rina.upload(toys.photo("healthy"), media_group_id="7")
    assert (await rina.reads()).text.startswith("Healthy")
    assert len(api.sent) == 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7 notes", "This is a PDF. Send a photo or a clip."),
        (toys.photo("healthy")[:900], "damaged"),
        (bytes(25 * 2**20), "only 20 MB"),
    ],
    ids=["pdf", "truncated", "too big"],
)
async def test_a_bad_file_gets_one_sentence_and_the_next_is_answered(
    server, api, rina, data, cause
):
    assert cause in (await rina.shows(data, "document")).text
    assert (await rina.shows(toys.photo("healthy"))).text.startswith("Healthy")
    assert len(api.sent) == 2
    assert list((server.service.settings.data / "incoming").iterdir()) == []


async def test_a_clip_in_an_album_comes_back_on_its_own(server, api, rina, tmp_path):
    rina.upload(toys.photo("healthy"), media_group_id="7")
    rina.upload(toys.pan(tmp_path / "row.mp4").read_bytes(), "document", media_group_id="7")
    answers = {(x.method, x.text.split("\n")[0]) for x in [await rina.reads() for _ in range(3)]}
    assert {("sendPhoto", "Healthy"), ("sendVideo", "More than one problem")} < answers


async def test_start_asks_for_a_photo_and_help_says_how_to_take_it(server, rina):
    assert "Send me a photo" in (await rina.says("/start")).text
    assert "Go close" in (await rina.says("/help")).text


async def test_typed_text_stays_text(server, rina):
    name = "<b>Ana & Co</b> <5%"
    assert name in (await rina.says(f"/field {name}")).text
    assert name in (await rina.shows(toys.photo("healthy"))).text


async def test_export_has_everything_and_forget_leaves_nothing(server, api):
    data = server.service.settings.data
    rina, karim = Person(api, 101, name="Rinamoni"), Person(api, 102)
    await karim.shows(toys.photo("healthy"))
    await rina.says("/field =SUM(secretplot)")
    exif = Image.Exif()
    exif[0x010F] = "TellTaleCamera"
    await rina.changes(
        await rina.shows(toys.encoded(toys.leaf("brown_spot", 1000)[0], exif=exif), "document"), 0
    )

    archive = zipfile.ZipFile(io.BytesIO((await rina.says("/export")).call["document"]))
    (row,) = csv.DictReader(io.StringIO(archive.read("cases.csv").decode("utf-8-sig")))
    assert (row["field"], row["findings"], row["decided_by"]) == (
        "'=SUM(secretplot)",
        "brown_spot",
        "farmer",
    )
    assert json.loads(archive.read("data.json"))["cases"][0]["feedback"][0]["action"] == "confirm"
    assert len([name for name in archive.namelist() if name.endswith(".jpg")]) == 2
    assert not any(b"TellTale" in path.read_bytes() for path in data.rglob("*.jpg"))

    question = await rina.says("/forget")
    assert (await rina.changes(question, 0)).text == "All your data is erased."
    await api.until(lambda: len(list(data.rglob("*.jpg"))) == 2)
    for path in filter(Path.is_file, data.rglob("*")):
        assert b"secretplot" not in path.read_bytes() and b"Rinamoni" not in path.read_bytes()
    assert "Healthy: 1" in (await karim.says("/report")).text


async def test_an_admin_gets_every_case_as_a_table(server, api, rina):
    await rina.shows(toys.photo("brown_spot"))
    admin = Person(api, ADMIN)
    await admin.taps(await admin.says("/overview"), "CSV")
    (row,) = csv.DictReader(io.StringIO((await admin.reads()).call["document"].decode("utf-8-sig")))
    assert (row["farmer_name"], row["model_label"]) == ("Rina", "brown_spot")


async def test_a_webp_photo_that_became_a_sticker_is_scanned_and_a_real_sticker_is_not(
    server, api, rina
):
    webp = toys.encoded(toys.leaf("brown_spot", 1000)[0], "WEBP", quality=92)
    assert (await rina.shows(webp, "sticker")).text.startswith("Brown spot")
    for mark in ({"set_name": "Cats"}, {"is_animated": True}, {"is_video": True}):
        rina.upload(webp, "sticker")
        api.updates[-1]["message"]["sticker"] |= mark
        assert "I can only look at photos" in (await rina.reads()).text
