"""An operator's own content and translations, from a folder that may change while we run."""

import io
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Formatter

from babel import localedata
from babel.messages.pofile import PoFileError, read_po
from pydantic import TypeAdapter

from bot.content.language import Translations, translations_in, use_translations
from bot.content.loader import ContentError, read_content, use_content
from bot.content.model import Content
from inference.files import replacing, visible_files

LAST_GOOD = ".last-good.json"
"""A copy of the files as they last passed, which stays live across a restart."""
LONGEST_TRANSLATION = 3
"""Times the English, or cards would no longer fit. Short sentences get 60 characters."""
_TEXTS = TypeAdapter(dict[str, str])

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overrides:
    content: Content
    translations: Mapping[str, Translations]

    def use(self) -> None:
        use_content(self.content)
        use_translations(self.translations)


def read_overrides(folder: Path) -> Overrides:
    """Raises ContentError, with a line for each fault."""
    return _checked(folder, _texts_in(folder))


class Follower:
    """Keeps the live content in step with a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fault: str | None = None
        """Why the folder's present files are not live."""
        self._live: Mapping[str, str] | None = None

    def refresh(self) -> None:
        try:
            self._use(texts := _texts_in(self.folder))
        except ContentError as error:
            if str(error) != self.fault:
                log.error("The last good content stays live, because of:\n%s", error)
            self.fault = str(error)
            if self._live is None:
                with suppress(ContentError):  # A newer release may no longer accept it.
                    self._use(self._last_good())
        else:
            self.fault = None
            if texts != self._last_good():
                with suppress(OSError), replacing(self.folder / LAST_GOOD) as draft:
                    draft.write_bytes(_TEXTS.dump_json(texts))

    def _use(self, texts: Mapping[str, str]) -> None:
        if texts != (self._live or {}):
            _checked(self.folder, texts).use()
            log.info("Loaded %d content files from %s", len(texts), self.folder)
        self._live = texts

    def _last_good(self) -> dict[str, str]:
        try:
            return _TEXTS.validate_json((self.folder / LAST_GOOD).read_bytes())
        except (OSError, ValueError):
            return {}


def _texts_in(folder: Path) -> dict[str, str]:
    files = (file for file in visible_files(folder) if file.suffix.lower() in (".toml", ".po"))
    return {file.relative_to(folder).as_posix(): _text_of(file) for file in files}


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ContentError(f"{file}: save it as UTF-8") from error
    except OSError as error:
        raise ContentError(f"{file}: {error.strerror}") from error


def _checked(folder: Path, texts: Mapping[str, str]) -> Overrides:
    files = {folder / name: text for name, text in texts.items()}
    catalogues = {file: text for file, text in files.items() if file.suffix.lower() == ".po"}
    content = read_content({file: text for file, text in files.items() if file not in catalogues})
    translations: dict[str, dict[str, str]] = {}
    for file, text in catalogues.items():
        translations.setdefault(file.stem, {}).update(_translations(file, text))
    return Overrides(content, translations)


def _translations(file: Path, text: str) -> dict[str, str]:
    if not is_language(file.stem):
        raise ContentError(f"{file}: name it by its language's code, such as th.po for Thai")
    try:
        translations = translations_in(read_po(io.StringIO(text), abort_invalid=True))
    except (PoFileError, ValueError) as error:
        raise ContentError(f"{file}: {error}") from error
    faults = [
        f'{file}: "{sentence}": {fault}'
        for sentence, translation in translations.items()
        if (fault := _fault_of(sentence, translation))
    ]
    if faults:
        raise ContentError("\n".join(faults))
    return translations


def is_language(code: str) -> bool:
    """Whether it is a plain code, such as `th`, whose dates and lists we can write."""
    return code.isalpha() and code.islower() and len(code) <= 3 and localedata.exists(code)


def _fault_of(sentence: str, translation: str) -> str | None:
    if len(translation) > max(60, LONGEST_TRANSLATION * len(sentence)):
        return "the translation is too long"
    if _slots(translation) != _slots(sentence):
        return "the translation must have the same {words in braces}, untranslated"
    return None


def _slots(sentence: str) -> set[tuple[str | None, ...]] | None:
    """None if a brace is unmatched."""
    try:
        return {tuple(slot) for _, *slot in Formatter().parse(sentence) if slot[0] is not None}
    except ValueError:
        return None
