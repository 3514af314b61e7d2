"""Reads a planting date as a farmer types it, in any of our languages and their digits."""

from datetime import UTC, date, datetime, timedelta

from dateparser.date import DateDataParser

from bot.content.language import LANGUAGES

LONGEST_SEASON_DAYS = 180
"""An older planting date is that of an earlier crop."""
_LONGEST_TEXT = 40


def today() -> date:
    return datetime.now(UTC).astimezone().date()


def possible_dates(text: str) -> list[date]:
    """Every day of the past year that it could mean, or only those of this season if some are."""
    if len(text) > _LONGEST_TEXT:
        return []
    if text.isdecimal():  # We asked how many weeks ago.
        return [today() - timedelta(weeks=int(text))] if int(text) <= 52 else []
    orders = ("YMD",) if text[:4].isdecimal() else ("DMY", "MDY")
    readings = {day for order in orders if (day := _read(text, order))}
    in_year = sorted(day for day in readings if -1 <= (today() - day).days <= 366)
    return [day for day in in_year if (today() - day).days <= LONGEST_SEASON_DAYS] or in_year


def _read(text: str, order: str) -> date | None:
    parser = DateDataParser(
        list(LANGUAGES),
        use_given_order=True,
        settings={
            "DATE_ORDER": order,
            "PREFER_DATES_FROM": "past",
            "REQUIRE_PARTS": ["day", "month"],
        },
    )
    moment = parser.get_date_data(text).date_obj
    return moment.date() if moment else None
