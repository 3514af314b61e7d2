from bot.chat.handlers.privacy import HOURLY_EXPORTS
from tests.support.chat import Chatter, photo_result


def test_exports_are_limited_for_each_farmer_for_an_hour(farmer, context):
    farmer.scans(photo_result("hispa"))
    assert all(farmer.says("/export").attachment for _ in range(HOURLY_EXPORTS))
    assert "in an hour" in farmer.says("/export").text
    assert Chatter(context, 102).says("/export").attachment
    context.db.execute("UPDATE jobs SET created = created - 3601")
    assert farmer.says("/export").attachment


def test_what_a_clock_that_was_ahead_dated_counts_against_no_limit(farmer, context):
    for _ in range(HOURLY_EXPORTS):
        farmer.says("/export")
    context.db.execute("UPDATE jobs SET created = created + 1e8")
    assert farmer.says("/export").attachment
