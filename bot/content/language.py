"""Translates into the language of whoever is being spoken to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from babel import Locale
from babel.core import get_global
from babel.dates import format_skeleton
from babel.messages import Catalog
from babel.messages.pofile import read_po

LANGUAGES = {
    "en": "English",
    "hi": "हिन्दी",
    "bn": "বাংলা",
    "id": "Bahasa Indonesia",
    "vi": "Tiếng Việt",
    "zh": "中文",
}
"""Those that are shipped."""
CATALOGUES = Path(__file__).with_name("locales")
current: ContextVar[str] = ContextVar("language", default="en")

Translations = Mapping[str, str]
_own: Mapping[str, Translations] = {}


def use_translations(own: Mapping[str, Translations]) -> None:
    """An operator's, by language. They go before the shipped ones, and may add languages."""
    global _own
    _own = own


def languages() -> dict[str, str]:
    """The shipped languages and the operator's, each with its name for itself."""
    added = (code for code in _own if code not in LANGUAGES)
    return LANGUAGES | {code: (Locale(code).language_name or code).title() for code in added}


def supported(tag: str | None) -> str | None:
    """Our language for an IETF tag such as `zh-hans`, if we have it."""
    language = (tag or "").replace("_", "-").split("-")[0].strip().lower()
    return language if language in LANGUAGES or language in _own else None


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """In English, if the operator has since taken this language away."""
    token = current.set(supported(language) or "en")
    try:
        yield
    finally:
        current.reset(token)


def _(sentence: str, /, **values: object) -> str:
    language = current.get()
    translated = _own.get(language, {}).get(sentence) or _shipped(language).get(sentence, sentence)
    return translated.format(**values) if values else translated


def N_(sentence: str) -> str:
    """Marks a sentence for the catalogues, to be translated where it is used."""
    return sentence


def picture_language() -> str:
    """The current language, or English for an added one whose script the fonts may lack."""
    language = current.get()
    is_latin = "_Latn_" in get_global("likely_subtags").get(language, "")
    return language if language in LANGUAGES or is_latin else "en"


def day(when: date) -> str:
    moment = datetime(when.year, when.month, when.day, tzinfo=UTC)
    return format_skeleton("yMMMd", moment, UTC, locale=current.get())


def read_catalogue(language: str) -> Catalog:
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        return read_po(file, language)


def translations_in(catalogue: Catalog) -> dict[str, str]:
    return {str(x.id): str(x.string) for x in catalogue if x.id and x.string and not x.fuzzy}


def translations(language: str) -> dict[str, str]:
    """All that are live."""
    return {**_shipped(language), **_own.get(language, {})}


@cache
def _shipped(language: str) -> Translations:
    has_catalogue = language in LANGUAGES and language != "en"
    return translations_in(read_catalogue(language)) if has_catalogue else {}
