"""The templates, in which every value is escaped, and the words for times and shares."""

import time
from datetime import UTC, datetime, timedelta

import jinja2
from aiohttp import web
from babel.dates import format_timedelta

from bot.content.names import is_urgent, name_of


def render(template: str, status: int = 200, **values: object) -> web.Response:
    text = _TEMPLATES.get_template(template).render(values)
    return web.Response(text=text, status=status, content_type="text/html")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}{'es' * (noun == 'box') or 's'}"


def _ago(moment: float) -> str:
    if (seconds := time.time() - moment) < 60:
        return "just now"
    return format_timedelta(timedelta(seconds=-seconds), add_direction=True, locale="en")


def _moment(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC).astimezone():%d %b %Y, %H:%M}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "name": name_of,
    "ago": _ago,
    "moment": _moment,
    "counted": counted,
    "percent": "{:.0%}".format,
}
_TEMPLATES.tests["urgent"] = is_urgent
