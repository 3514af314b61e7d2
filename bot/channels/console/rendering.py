"""The templates, in which every value is escaped, and the words for times and shares."""

import time
from datetime import UTC, datetime, timedelta
from functools import partial

import jinja2
from aiohttp import web
from babel.dates import format_timedelta

from bot.content.names import creature_name, is_urgent, name_of
from bot.reports.geography.places import area_name, place_name
from inference import outputs
from storage.alerts import Alert, Circle
from storage.fields import Field


def render(template: str, status: int = 200, **values: object) -> web.Response:
    text = _TEMPLATES.get_template(template).render(values)
    return web.Response(text=text, status=status, content_type="text/html")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _place(spot: Field | Circle | Alert) -> str:
    if spot.latitude is None or spot.longitude is None:
        return "no location"
    return place_name(spot.latitude, spot.longitude)


def _ago(moment: float) -> str:
    if (seconds := time.time() - moment) < 60:
        return "just now"
    return format_timedelta(timedelta(seconds=-seconds), add_direction=True, locale="en")


def _local(moment: float, form: str) -> str:
    return datetime.fromtimestamp(moment, UTC).astimezone().strftime(form)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "name": name_of,
    "creature": creature_name,
    "place": _place,
    "area": area_name,
    "ago": _ago,
    "moment": partial(_local, form="%d %b %Y, %H:%M"),
    "day": partial(_local, form="%Y-%m-%d"),
    "counted": counted,
    "percent": "{:.0%}".format,
}
_TEMPLATES.tests["urgent"] = is_urgent
_TEMPLATES.globals["outputs"] = outputs
