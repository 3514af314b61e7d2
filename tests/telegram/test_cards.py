"""A card is edited in place, and its picture always agrees with its words."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from bot.chat.context import TELEGRAM
from bot.chat.messages import Attachment, Button, Message
from bot.content.drawings.sheet import numbered_sheet
from inference.media.drawing import colour_of
from storage.outbox import Envelope
from tests.support import toys

DRAWINGS = ("spot_shape/eye", "spot_shape/round")


def pixels(card):
    return np.asarray(Image.open(io.BytesIO(card.file)), int)


def banner(card):
    return pytest.approx(pixels(card)[4, -4], abs=12)


async def test_a_correction_replaces_the_picture_and_other_taps_send_none(server, api, rina):
    card = await rina.shows(toys.photo("brown_spot"))
    assert banner(card) == colour_of("brown_spot")
    await rina.changes(card, 0)
    await rina.changes(card, 1)
    assert "editMessageMedia" not in dict(api.calls)
    await rina.changes(card, "Sheath blight")
    assert card.text.startswith("Sheath blight") and banner(card) == colour_of("sheath_blight")
    assert api.sent == [card]


async def test_after_a_restart_a_clip_is_still_a_clip_until_it_is_corrected(serve, rina, tmp_path):
    async with serve():
        card = await rina.shows(toys.pan(tmp_path / "row.mp4").read_bytes(), "video")
    async with serve():
        await rina.changes(card, 0)
        with av.open(io.BytesIO(card.file)) as clip:
            assert clip.streams.video[0].frames == 33
        await rina.changes(card, "❌ Brown spot")
    assert card.method == "sendPhoto" and banner(card) == colour_of("sheath_blight")


@pytest.mark.parametrize("days_old", [0, 3])
async def test_a_card_that_cannot_be_edited_comes_anew_and_the_old_one_is_withdrawn(
    server, api, rina, days_old
):
    old = await rina.shows(toys.photo("brown_spot"))
    await rina.changes(old, 1)
    api.upload_limit, old.date = 5000, old.date - days_old * 86400
    await rina.changes(old, "Sheath blight")
    new = await rina.reads()
    assert new.text.startswith("Sheath blight") and new.buttons and not old.buttons
    assert old.deleted == (days_old == 0)


@pytest.mark.parametrize("with_photo", [False, True])
async def test_the_drawings_of_options_are_shown_by_number(server, rina, with_photo):
    server.service.media.path("leaf.jpg").write_bytes(toys.photo("healthy"))
    options = [Button(text=name, action=name, picture=name) for name in DRAWINGS]
    question = Message(
        text="Which?",
        buttons=[options, [Button(text="I can't tell", action="unknown")]],
        attachment=Attachment(kind="photo", name="leaf.jpg") if with_photo else None,
    )
    await server.service.transact(lambda x: x.post(Envelope(TELEGRAM, str(rina.id)), question))
    card, sheet = await rina.reads(), numbered_sheet(DRAWINGS)
    labels = [f"1. {DRAWINGS[0]}", f"2. {DRAWINGS[1]}", "I can't tell"]
    assert [x["text"] for x in card.buttons] == labels
    assert np.abs(pixels(card)[-len(sheet) :] - sheet).mean() < 5
    assert (len(pixels(card)) > len(sheet)) == with_photo


async def test_a_clip_comes_after_the_drawings_of_its_question(server, rina, tmp_path):
    card = await rina.shows(toys.pan(tmp_path / "row.mp4").read_bytes(), "video")
    for name, part in (("row.mp4", "video"), ("row.jpg", "thumbnail")):
        server.service.media.path(name).write_bytes(card.call[part])
    film = {"width": toys.SIDE, "height": toys.SIDE, "duration": 2}
    question = Message(
        text="Which?",
        buttons=[[Button(text=name, action=name, picture=name) for name in DRAWINGS]],
        attachment=Attachment(kind="clip", name="row.mp4", thumbnail="row.jpg", **film),
    )
    await server.service.transact(lambda x: x.post(Envelope(TELEGRAM, str(rina.id)), question))
    sheet, clip = await rina.reads(), await rina.reads()
    assert pixels(sheet).shape == numbered_sheet(DRAWINGS).shape and not sheet.buttons
    assert (clip.method, clip.text, len(clip.buttons)) == ("sendVideo", "Which?", 2)
