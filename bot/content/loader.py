"""Reads the content files, and refuses faulty ones by file and entry."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.content.checking import Fault, faults_of, signless
from bot.content.model import Content
from inference.errors import InputError

_HERE = Path(__file__).parent
SHIPPED = (_HERE / "questions.toml", _HERE / "field.toml", *sorted(_HERE.glob("problems/*.toml")))


class ContentError(InputError):
    """One line for each fault."""


@cache
def content() -> Content:
    return read_content(SHIPPED)


def read_content(files: Sequence[Path]) -> Content:
    """A later file adds to the earlier ones, and overrides them key by key."""
    documents = {file: _read_toml(file) for file in files}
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


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ContentError(f"{file}: save it as UTF-8") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise ContentError(f"{file}: {error}") from error


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _describe(fault: Fault, documents: dict[Path, dict[str, Any]]) -> str:
    """Blames the last file that says most about the faulty place."""
    file = max(reversed(documents), key=lambda file: _depth(documents[file], fault.place))
    return f"{file}: {'.'.join(fault.place)}: {fault.message}"


def _depth(document: Any, place: Iterable[str]) -> int:
    depth = 0
    for key in place:
        if not isinstance(document, dict) or key not in document:
            break
        document, depth = document[key], depth + 1
    return depth
