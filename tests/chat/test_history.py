"""Moving and deleting scans, and what else that touches."""

from bot.chat.messages import Message, Tap
from storage import erasures, outbox
from tests.support.chat import Chatter, buttons, photo_result


def filing(farmer, number=0):
    return farmer.taps(farmer.taps(farmer.says("/history"), number), "Move or delete")


def delete(farmer):
    farmer.taps(farmer.taps(filing(farmer), "Delete"), "Yes, delete")


def test_a_deleted_scan_leaves_no_picture_in_a_list_that_the_page_keeps(context):
    page = Chatter(context, "a", channel="web")
    page.scans(photo_result("hispa"))
    chart, gallery = page.says("/report").attachment.name, page.says("/history").attachment.name
    delete(page)
    kept = [Message.model_validate_json(x.message) for x in outbox.of_farmer(context.db, 1)]
    assert [x.attachment.name for x in kept if x.attachment] == [chart]
    assert gallery.partition(".")[0] in {x.stem for x in erasures.due(context.db)}


def test_a_double_tap_on_delete_deletes_nothing(farmer):
    farmer.scans(photo_result("hispa"))
    farmer.taps(farmer.taps(filing(farmer), 0), 0)
    assert farmer.findings() == {"hispa": "model"}


def test_a_page_that_deleting_has_emptied_leads_to_the_first(farmer):
    for _ in range(7):
        farmer.scans(photo_result("hispa"))
    first = farmer.says("/history")
    delete(farmer)
    assert len(buttons(farmer.taps(first, "Older"))) == 6


def test_a_moved_scan_is_judged_by_the_age_of_its_own_crop(farmer):
    for name, weeks in (("Old", 13), ("Young", 1)):
        farmer.taps(farmer.taps(farmer.says(f"/field {name}"), "Planting date"), weeks)
    assert farmer.scans(photo_result("neck_blast")).title == "Not sure"
    farmer.taps(filing(farmer), "Old")
    assert farmer.findings() == {"neck_blast": "model"}
    farmer.taps(filing(farmer), "Young")
    assert farmer.findings() == {}


def test_a_photo_added_in_private_never_shows_in_the_group(farmer, admin, context):
    in_group = Chatter(context, 101, chat=-5)
    old = in_group.scans(photo_result("hispa", "tungro", verdict="unsure"))
    in_group.taps(old, "expert")
    farmer.sends(Tap("add:1", None))
    farmer.scans(photo_result("hispa", signature=(0, 1)))
    assert in_group.taps(old, 0) is None and "no longer works" in in_group.outcome.toast
    admin.taps(admin.says("/review"), 0)
    assert in_group.inbox() == [] and "An expert says so" in farmer.inbox()[-1].text
