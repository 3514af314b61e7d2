"""Messages to many farmers, and the offer of outbreak warnings."""

import pytest

from bot.chat import broadcasting
from bot.chat.messages import Message, Place, Tap
from storage import broadcasts, farmers
from storage.broadcasts import Audience
from storage.database import transaction
from tests.support.chat import Chatter, buttons, photo_result


@pytest.fixture
def village(context):
    """Two near each other and one far off. The first and the last have blast."""
    people = [Chatter(context, 101 + n) for n in range(3)]
    for person, latitude, label in zip(
        people, (24, 24.01, 25), ("leaf_blast", "brown_spot", "leaf_blast"), strict=True
    ):
        person.has_field("Home", latitude, 90)
        person.scans(photo_result(label))
    return people


def test_a_preview_counts_the_readers_and_only_they_get_it_once(admin, village):
    preview = admin.says("/announce Meet at <the school>")
    assert "Meet at <the school>" in preview.text and "Readers: 4" in preview.text
    preview = admin.taps(admin.taps(preview, "Near a place"), 0)
    assert "Readers: 2" in preview.text
    preview = admin.taps(admin.taps(preview, "With a problem"), "Leaf blast")
    assert "Readers: 1" in preview.text
    admin.taps(preview, "Near a place")
    preview = admin.says("25.0, 90.0")
    assert [x.inbox() for x in village] == [[], [], []]
    admin.taps(preview, "Send to 1")
    admin.taps(preview, "Send to 1")
    assert "already decided" in admin.outcome.toast
    inboxes = [[(x.text, x.bulk) for x in person.inbox()] for person in village]
    assert inboxes == [[], [], [("Meet at <the school>", True)]]


def test_a_stale_cancelled_or_forged_draft_is_not_sent(context, admin, village, wait):
    admin.says("/announce")
    preview = admin.says("Meet")
    village[0].sends(Tap(next(x.action for x in buttons(preview) if "Send" in x.text), "1"))
    assert "Only admins" in village[0].outcome.toast
    Chatter(context, 200).says("/start")
    preview = admin.taps(preview, "Send to 4")
    assert "Readers: 5" in preview.text
    wait(25)
    admin.taps(preview, "Send")
    admin.taps(preview := admin.says("/announce Meet"), "Cancel")
    admin.taps(preview, "Send")
    assert village[1].inbox() == []
    assert "too long" in admin.says("/announce " + "x" * 2001).text


def test_a_farmer_opts_out_under_the_message_and_back_in(admin, farmer):
    farmer.says("/start")
    admin.taps(admin.says("/announce One"), "Send")
    settings = farmer.taps(farmer.inbox()[-1], "Stop")
    admin.taps(admin.says("/announce Two"), "Send to 1")
    assert farmer.inbox() == []
    farmer.taps(settings, "Messages from your adviser")
    assert "Readers: 2" in admin.says("/announce Three").text


def test_batches_skip_and_repeat_nobody_when_one_is_cut_short(context):
    db = context.db
    ids = [farmers.add(db, "telegram", str(1000 + n), "", "en").id for n in range(250)]
    with transaction(db):
        draft_id = broadcasting.draft(context, "Meet", Audience(), 1)
        assert broadcasting.send(context, draft_id) == 250
    assert db["outbox"].count == broadcasting.AT_ONCE
    with pytest.raises(KeyboardInterrupt), transaction(db):
        broadcasting.post_some(context)
        raise KeyboardInterrupt
    farmers.update(db, ids.pop(), announcements=False)
    farmers.erase(db, ids.pop())
    while broadcasts.any_queued(db):
        broadcasting.post_some(context)
    assert [row["farmer_id"] for row in db["outbox"].rows] == ids


@pytest.mark.parametrize(("choice", "warned"), [("Yes", True), ("No", False)])
def test_warnings_are_offered_once_with_the_first_location(context, farmer, choice, warned):
    def offers():
        messages = (Message.model_validate_json(x["message"]) for x in context.db["outbox"].rows)
        return [x for x in messages if "Shall I warn you" in x.text]

    farmer.sends(Place(24, 90))
    assert not farmer.farmer.alerts
    farmer.taps(offers()[0], choice)
    assert farmer.farmer.alerts == warned
    farmer.sends(Place(24.1, 90))
    assert len(offers()) == 1
