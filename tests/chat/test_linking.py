import zipfile

import pytest

from bot.chat.messages import Tap
from storage import activity, farmers, fields
from tests.support.chat import ADMIN, Chatter, photo_result


def browser(context, cookie):
    return Chatter(context, cookie, channel="web", name="")


def code_from(chatter):
    return chatter.taps(chatter.says("/link"), "Get a code").title


@pytest.mark.parametrize("telegram_gives_the_code", [True, False])
def test_a_browser_and_telegram_share_everything(farmer, context, telegram_gives_the_code):
    page = browser(context, "a")
    page.taps(page.says("/settings"), "training")
    page.scans(photo_result("hispa"))
    farmer.scans(photo_result("tungro"))
    giver, taker = (farmer, page) if telegram_gives_the_code else (page, farmer)
    taker.taps(taker.says("/link"), "Type a code")
    assert "Joined" in taker.says(code_from(giver)).text
    assert page.scans(photo_result("brown_spot")).title == "Brown spot"
    assert "Scans: 3" in page.says("/report").text and "Scans: 3" in farmer.says("/report").text
    assert (farmer.farmer.name, farmer.farmer.training) == ("Farmer", False)
    with zipfile.ZipFile(context.media.path(page.says("/export").attachment.name)) as archive:
        assert len([x for x in archive.namelist() if x.endswith(".clean.jpg")]) == 3
    farmer.taps(farmer.says("/forget"), 0)
    assert context.db["farmers"].count == 0 and farmers.forgotten(context.db) == {1, 2}


def test_a_code_works_once_and_not_for_long(context):
    old, new, third = (browser(context, cookie) for cookie in "abc")
    old.says("/field North")
    code = code_from(old)
    assert "does not work" in new.says("/link 0000 0000 0000").text
    new.says(f"/link {code}")
    assert new.says("/field").title == "North"
    assert "does not work" in third.says(f"/link {code}").text
    code = code_from(new)
    context.db.execute("UPDATE link_codes SET created = created - 601")
    assert "does not work" in third.says(f"/link {code}").text


def test_joining_gives_a_browser_no_role_and_joins_no_two_telegram_accounts(farmer, context):
    admin, page = Chatter(context, ADMIN), browser(context, "a")
    assert "cannot be joined" in farmer.says(f"/link {code_from(admin)}").text
    page.says(f"/link {code_from(admin)}")
    assert page.sends(Tap("table", None)) is None and "Only admins" in page.outcome.refusal


def test_a_choice_of_messages_on_either_side_holds(farmer, context):
    page = browser(context, "a")
    page.says("/start")
    farmers.update(context.db, page.farmer.id, digest=0, follow_ups=0, announcements=0, alerts=1)
    farmer.says(f"/link {code_from(page)}")
    joined = farmer.farmer
    assert (joined.digest, joined.follow_ups, joined.announcements, joined.alerts) == (0, 0, 0, 1)


def test_fields_of_the_same_name_can_still_be_told_apart(farmer, context):
    page = browser(context, "a")
    farmer.says("/field North")
    page.says("/field north")
    farmer.says(f"/link {code_from(page)}")
    assert [x.name for x in fields.of_farmer(context.db, farmer.farmer.id)] == ["North", "north 2"]


def test_a_joined_browser_is_no_farmer_of_its_own(farmer, context):
    farmer.says(f"/link {code_from(browser(context, 'a'))}")
    assert [x["name"] for x in activity.farmers_by_contact(context.db, "", 0, 9)] == ["Farmer"]


def test_a_verdict_reaches_the_page_of_a_farmer_who_has_blocked_the_bot(farmer, admin, context):
    page = browser(context, "a")
    farmer.says(f"/link {code_from(page)}")
    page.taps(page.scans(photo_result("hispa")), "expert")
    farmers.set_reachable(context.db, "telegram", "101", False)
    admin.taps(admin.says("/review"), 0)
    assert "An expert says so" in page.inbox()[-1].text
