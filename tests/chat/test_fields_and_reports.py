from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from bot.chat.handlers.reports import send_digest
from bot.chat.messages import Place
from bot.retraining import examples
from storage import erasures, fields, tallies
from tests.support.chat import Chatter, buttons, photo_result, words


def test_a_report_counts_corrections_and_leaves_out_guesses(farmer):
    farmer.scans(photo_result("hispa"), days_ago=40)
    farmer.scans(photo_result("hispa"), days_ago=41)
    farmer.taps(farmer.scans(photo_result("hispa")), 0)
    wrong = farmer.scans(photo_result("brown_spot", "leaf_blast"))
    farmer.taps(farmer.taps(wrong, 1), 0)
    farmer.scans(photo_result("tungro", verdict="unsure"))
    report = farmer.says("/report")
    for line in (
        "Scans: 3 ⬆️ up from 2",
        "Confirmed by a person: 2",
        "Without an answer: 1",
        "Hispa: 1 ⬇️ down from 2",
        "Leaf blast: 1 ⬆️ up from 0",
        "pointed at both ends",
    ):
        assert line in report.text
    assert "Brown spot" not in report.text and "Tungro" not in report.text
    assert Image.open(farmer.context.media.path(report.attachment.name)).width == 900


def test_a_report_is_one_farmers_even_in_a_group(context):
    rina, karim = Chatter(context, 101, chat=-5), Chatter(context, 102, chat=-5)
    rina.scans(photo_result("hispa"))
    assert "No scans" in karim.says("/report").text
    assert karim.taps(rina.says("/report@rice_bot"), "Week") is None
    assert "private chat" in rina.says("/export").text


@pytest.mark.parametrize(
    ("wish", "title"),
    [
        ("", "Report · last 30 days"),
        ("week", "Report · last 7 days"),
        ("14", "Report · last 14 days"),
        ("2 weeks", "Report · last 14 days"),
        ("১৪", "Report · last 14 days"),
        ("north  PLOT", "North plot · last 30 days"),
        ("north plot 90d", "North plot · last 90 days"),
        ("7", "7 · last 30 days"),
        ("7 last year", "7 · last 365 days"),
    ],
)
def test_a_report_takes_a_field_and_a_period(farmer, wish, title):
    farmer.says("/field North plot")
    farmer.says("/field 7")
    assert farmer.says(f"/report {wish}").title == f"📊 {title}"


def test_an_unknown_field_is_named_as_the_cause(farmer):
    farmer.says("/field North")
    assert "North" in farmer.says("/report south").text


def test_fields_keep_their_scans_apart(farmer):
    farmer.scans(photo_result("tungro"))
    farmer.taps(farmer.says("/field"), "New field")
    farmer.taps(farmer.says("North"), "Move earlier scans here (1)")
    south = farmer.says("/field South")
    farmer.scans(photo_result("hispa"))
    assert "Hispa" not in farmer.says("/report north").text
    assert "Tungro: 1" in farmer.says("/report north").text
    farmer.taps(south, "Rename")
    assert "already have" in farmer.says("north").text
    assert farmer.says("River").title == "River"
    assert farmer.taps(south, "North").title == "North"


def test_a_location_needs_no_field_first(farmer, context):
    farmer.sends(Place(23.8, 90.4))
    (field,) = fields.of_farmer(context.db, farmer.farmer.id)
    assert (field.latitude, field.longitude) == (23.8, 90.4)


def _recent(day_of_month):
    days = (datetime.now(UTC).astimezone().date() - timedelta(n) for n in range(5, 120))
    return next(x for x in days if x.day == day_of_month)


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y年%m月%d日"])
def test_planting_dates_as_people_type_them(farmer, context, style):
    planted = _recent(21)
    farmer.taps(farmer.says("/field A"), "Planting date")
    farmer.says(planted.strftime(style))
    assert fields.get(context.db, 1).planted == planted.isoformat()
    days = (datetime.now(UTC).astimezone().date() - planted).days + 1
    assert f"last {days} days" in farmer.says("/report A season").title


def test_a_date_that_cannot_be_read_asks_again(farmer, context):
    farmer.taps(farmer.says("/field A"), "Planting date")
    assert "cannot tell which day" in farmer.says("31/02/2020").text
    farmer.says("3")
    assert fields.get(context.db, 1).planted is not None


def test_history_pages_back_and_reopens_a_case(farmer):
    for age, label in enumerate(["hispa"] * 6 + ["tungro"]):
        farmer.scans(photo_result(label), days_ago=age)
    older = farmer.taps(farmer.says("/history"), "Older")
    assert [x.text for x in buttons(older)] == ["1. 📷 Tungro", "⬅️ Newer"]
    assert farmer.taps(older, 0).title == "Tungro"


def test_the_digest_is_for_those_with_news_and_stops_with_one_tap(farmer, context):
    def readers():
        return tallies.digest_readers(context.db, 0, ("healthy",))

    Chatter(context, 102).scans(photo_result("healthy"))
    farmer.scans(photo_result("hispa"))
    assert readers() == [farmer.farmer.id]
    send_digest(context, farmer.farmer.id)
    (digest,) = farmer.inbox()
    assert "Hispa: 1" in words(digest)
    farmer.taps(digest, 0)
    assert readers() == []


def test_an_old_fields_card_acts_on_that_field_and_switches_nothing(farmer, context):
    north = farmer.says("/field North")
    farmer.says("/field South")
    assert "scans go" not in words(north)
    assert farmer.taps(farmer.taps(north, "Planting date"), "3").title == "North"
    farmer.taps(north, "Location")
    farmer.sends(Place(23.8, 90.4))
    assert [x.latitude for x in fields.of_farmer(context.db, 1)] == [23.8, None]
    assert "South" in farmer.scans(photo_result("hispa")).text


def test_a_name_typed_after_another_tap_is_still_taken(farmer):
    card = farmer.scans(photo_result("hispa"))
    farmer.taps(farmer.says("/field A"), "Rename")
    farmer.taps(card, "Right")
    assert farmer.says("River").title == "River"


def test_a_field_can_be_made_without_typing_and_a_double_tap_makes_one(farmer, context):
    question = farmer.taps(farmer.says("/field"), "New field")
    assert farmer.taps(question, 0).title == "Field 1"
    farmer.taps(question, 0)
    assert context.db["fields"].count == 1


def test_names_are_counted_as_read_and_cannot_steer_our_text(context):
    farmer = Chatter(context, 101, name="Ri\u202ena\x07")
    assert farmer.says("/field " + "স্ত্রী" * 20).title == "স্ত্রী" * 20
    assert "too long" in farmer.says("/field " + "a" * 41).text
    assert farmer.says("/field A\u2067\x1bর\u200d্যা").title == "Aর\u200d্যা"
    assert farmer.farmer.name == "Rina"


def test_a_scan_can_be_moved_and_deleted_which_withdraws_it_from_training(farmer, context):
    farmer.says("/field North")
    farmer.taps(farmer.scans(photo_result("hispa")), "Right")
    farmer.says("/field South")
    history = farmer.says("/history")
    assert "📍 North" in history.text and context.media.path(history.attachment.name).exists()
    menu = farmer.taps(farmer.taps(history, 0), "Move or delete")
    assert "📍 South" in farmer.taps(menu, "South").text
    question = farmer.taps(menu, "Delete")
    assert examples.photo_cases(context.db, context.media)
    farmer.taps(question, "Yes")
    assert not examples.photo_cases(context.db, context.media)
    assert any(x.stem for x in erasures.due(context.db))


def test_a_deleted_field_leaves_its_scans(farmer, context):
    card = farmer.says("/field North")
    farmer.scans(photo_result("hispa"))
    farmer.taps(farmer.taps(card, "Delete"), 0)
    assert context.db["fields"].count == 0 and "Hispa: 1" in farmer.says("/report").text
    assert "North" not in farmer.scans(photo_result("hispa")).text
