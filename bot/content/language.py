"""Translates into the language of whoever is being spoken to."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.dates import format_skeleton
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

LANGUAGES = {
    "en": "English",
    "hi": "हिन्दी",
    "bn": "বাংলা",
    "id": "Bahasa Indonesia",
    "vi": "Tiếng Việt",
    "zh": "中文",
}
CATALOGUES = Path(__file__).with_name("locales")
current: ContextVar[str] = ContextVar("language", default="en")


def supported(tag: str | None) -> str | None:
    """Our language for an IETF tag such as `zh-hans`, if we have it."""
    language = (tag or "").replace("_", "-").split("-")[0].strip().lower()
    return language if language in LANGUAGES else None


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = current.set(language)
    try:
        yield
    finally:
        current.reset(token)


def _(sentence: str, /, **values: object) -> str:
    translated = _catalogue(current.get()).gettext(sentence)
    return translated.format(**values) if values else translated


def N_(sentence: str) -> str:
    """Marks a sentence for the catalogues, to be translated where it is used."""
    return sentence


def day(when: date) -> str:
    moment = datetime(when.year, when.month, when.day, tzinfo=UTC)
    return format_skeleton("yMMMd", moment, UTC, locale=current.get())


@cache
def _catalogue(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
