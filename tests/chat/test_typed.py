from datetime import timedelta

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from bot.chat import typed_dates
from bot.chat.typed_dates import possible_dates, today
from bot.chat.typed_places import place_in
from bot.content.language import LANGUAGES

BENGALI_DIGITS = str.maketrans("0123456789", "০১২৩৪৫৬৭৮৯")


@pytest.mark.parametrize(
    "text",
    [
        "3",
        "৩",
        "3 weeks",
        "21 days ago",
        "৩ সপ্তাহ",
        "3 सप्ताह पहले",
        "3 minggu",
        "3 tuần trước",
        "3周前",
    ],
)
def test_three_weeks_ago(text):
    assert possible_dates(text) == [today() - timedelta(weeks=3)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_date_in_words(language):
    planted = today() - timedelta(days=40)
    text = format_date(planted, "long", language)
    assert possible_dates(text) == possible_dates(text.translate(BENGALI_DIGITS)) == [planted]


@pytest.mark.parametrize("text", ["", "soon", "53", "31/02/2020", "1 Jan 1999", "9" * 30, "March"])
def test_what_is_no_day_of_the_past_year(text):
    assert possible_dates(text) == []


def test_an_ambiguous_date_is_asked_about(farmer, monkeypatch):
    monkeypatch.setattr(typed_dates, "LONGEST_SEASON_DAYS", 366)
    year = today().year - (today().month <= 2)
    farmer.taps(farmer.says("/field A"), "Planting date")
    question = farmer.says("1/2/" + str(year) if today().month > 2 else f"11/12/{year}")
    assert len(question.buttons) == 2
    assert f"Planted: {question.buttons[1][0].text}" in farmer.taps(question, 1).text


@pytest.mark.parametrize(
    "text",
    [
        "23.81, 90.41",
        "23.81,90.41",
        "(23.81, 90.41)",
        "23.81° N, 90.41° E",
        "23.81n 90.41e",
        "23,81 90,41",
        "23,81, 90,41",
        "23,81; 90,41",
        "২৩.৮১, ৯০.৪১",
        "23°48'36\"N 90°24'36\"E",
        "https://maps.example/?q=23.81%2C90.41",
        "https://maps.example/maps/@23.81,90.41,15z",
        "Here https://maps.example/place/X/@23.7,90.3,9z/data=!3d23.81!4d90.41",
        "https://maps.example/?mlat=23.81&mlon=90.41#map=9/23.7/90.3",
        "geo:23.81,90.41",
    ],
)
def test_places(text):
    place = place_in(text)
    assert (place.latitude, place.longitude) == pytest.approx((23.81, 90.41))


def test_south_and_west_are_negative():
    assert place_in("6,20° S 75,50° W") == place_in("-6.2, -75.5") is not None


@pytest.mark.parametrize(
    "text", ["23,81", "23 90", "93.1, 20.2", "23.8, 190.4", "https://a.example/x"]
)
def test_what_is_no_place(text):
    assert place_in(text) is None


@given(st.text("0123456789.,;°'\" -/NE৩", max_size=24))
def test_any_text_gives_a_real_place_or_day_or_none(text):
    place = place_in(text)
    assert place is None or (abs(place.latitude) <= 90 and abs(place.longitude) <= 180)
    assert all(-1 <= (today() - day).days <= 366 for day in possible_dates(text))
