"""Joins sentences into the plain text of a message. Empty parts are left out."""

from collections.abc import Iterable


def lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def bullets(items: Iterable[str]) -> str:
    return lines(*(f"• {item}" for item in items))


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
