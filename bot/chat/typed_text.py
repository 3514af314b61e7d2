"""Cleans the names that people type, which we show beside our own words."""

import re
import unicodedata

# Controls, and the marks that set the direction of text. Joiners stay: Bengali and Hindi need them.
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def one_line(text: str) -> str:
    return " ".join(_STEERING.sub("", " ".join(text.split())).split())


def folded(text: str) -> str:
    """Equal for names that differ only in case, spacing or how their letters are encoded."""
    return unicodedata.normalize("NFKC", one_line(text)).casefold()
