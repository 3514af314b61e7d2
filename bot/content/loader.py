"""Reads the content files, and refuses faulty ones by file and entry."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.content.checking import Fault, faults_of, signless
from bot.content.model import Content
from inference.errors import InputError

SHIPPED = Path(__file__).parent
_live: Content | None = None


class ContentError(InputError):
    """One line for each fault."""


def content() -> Content:
    """The live content. Ask for it on each use, since an operator's files may replace it."""
    return _live or use_content(read_content({}))


def use_content(live: Content) -> Content:
    global _live
    _live = live
    return live


def shipped_files() -> list[Path]:
    return sorted([*SHIPPED.glob("*.toml"), *SHIPPED.glob("problems/*.toml")])


def read_content(overrides: Mapping[Path, str]) -> Content:
    """The shipped files, and then these texts, which add to them and override them key by key."""
    texts = {file: file.read_text("utf-8") for file in shipped_files()} | dict(overrides)
    documents = {file: _parsed(file, text) for file, text in texts.items()}
    merged: dict[str, Any] = {}
    for document in documents.values():
        merged = _merged(merged, document)
    try:
        read = Content.model_validate(merged)
    except ValidationError as error:
        faults = [Fault(tuple(map(str, x["loc"])), x["msg"]) for x in error.errors()]
    else:
        faults = list(faults_of(read)) or list(signless(read))
    if faults:
        raise ContentError("\n".join(_describe(fault, documents) for fault in faults))
    return read


def _parsed(file: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ContentError(f"{file}: {error}") from error


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _describe(fault: Fault, documents: dict[Path, dict[str, Any]]) -> str:
    """Names the files that say most about the faulty place, an operator's before our own."""
    depths = {file: _depth(document, fault.place) for file, document in documents.items()}
    depths = {x: y for x, y in depths.items() if y and x not in shipped_files()} or depths
    files = (str(file) for file, depth in depths.items() if depth == max(depths.values()))
    return f"{' or '.join(files)}: {'.'.join(fault.place)}: {fault.message}"


def _depth(document: Any, place: Iterable[str]) -> int:
    depth = 0
    for key in place:
        if not isinstance(document, dict) or key not in document:
            break
        document, depth = document[key], depth + 1
    return depth
