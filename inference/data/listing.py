"""The files of a set, and which photo a name in its tables and annotations stands for."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import charset_normalizer
import filetype

from inference.data.names import is_plain_folder, split_named
from inference.errors import InputError
from inference.files import visible_files
from inference.labels import canonical_label

_PHOTO_ENDINGS = re.compile(r"\.(jpe?g|jfif|png|webp|avif|hei[cf]|gif|bmp|tiff?)")
_TEXT_ENDINGS = re.compile(r"\.(txt|json|xml|[ct]sv|md|ya?ml|toml|names|labels|data|cache)")
_MASK_FOLDERS = re.compile(r"(^|/)(masks?|segmentation(class|object))/", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""Label Studio puts this before the name of each file that it is given."""


class Listing:
    """Files are named by their path from the set's folder, with forward slashes."""

    def __init__(self, folder: Path, confined: bool) -> None:
        """A `confined` set, such as an upload, may not name files outside its folder."""
        self.folder, self._confined = folder, confined
        self._root = f"{folder.absolute().as_posix()}/"
        self.photos: dict[str, None] = {}
        """An ordered set."""
        self.texts: list[str] = []
        self.others: list[str] = []
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._photo_folders: set[str] = set()
        for path in visible_files(folder):
            name = path.relative_to(folder).as_posix()
            if _TEXT_ENDINGS.fullmatch(path.suffix.lower()):
                self.texts.append(name)
            elif _is_photo(path) and not _MASK_FOLDERS.search(name):
                self._add_photo(name)
            else:
                self.others.append(name)

    def admit(self, given: str, named_in: str) -> None:
        """A table may also name a photo outside the folder, or behind a link."""
        name = self._paths(given, named_in)[0]
        with suppress(OSError):  # The name is too long for a file.
            if not self._confined and name not in self.photos and (self.folder / name).is_file():
                self._add_photo(name)

    def texts_ending(self, *endings: str) -> list[str]:
        return [name for name in self.texts if name.lower().endswith(endings)]

    def text(self, name: str) -> str:
        content = (self.folder / name).read_bytes()
        encodings = ["utf_8", "utf_16", "cp1252"]
        best = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=encodings).best()
        if best is None:
            raise InputError(f"{name} is not text that I can read. Save it as UTF-8.")
        return unicodedata.normalize("NFC", str(best))

    def find(self, given: str, named_in: str, labels: Collection[str] = ()) -> list[str]:
        """The photos that best fit a name which the file `named_in` gives: one, if all is well.

        Tools write backslashes, a server's path, a URL, or no folder or ending at all. Among
        photos of one name, the folders that they share with the name, the file and `labels` decide.
        """
        for path in self._paths(given, named_in):
            if path in self.photos:
                return [path]
        source = PurePosixPath(named_in)
        *folders, name = re.split(r"[/\\]|\?d=", _folded(unquote(given.strip())))
        # "hispa/1.jpg" is missing, and is not "tungro/1.jpg", if there is a folder "hispa".
        needed = _telling(folders) & self._photo_folders
        hints = _spellings([*folders, *source.parent.parts, source.stem, *labels])
        fits = {}
        for photo in self._called(name):
            parents = _folded(photo).split("/")[:-1]
            if needed <= (held := _spellings(parents)):
                fits[photo] = parents == folders, len(hints & held)
        best = max(fits.values(), default=None)
        return [photo for photo, fit in fits.items() if fit == best]

    def _paths(self, given: str, named_in: str) -> list[str]:
        """The name taken as a path from the file that gives it, and from the set's folder."""
        given = given.strip().replace("\\", "/")
        paths = posixpath.join(posixpath.dirname(named_in), given), given
        return [posixpath.normpath(path).removeprefix(self._root) for path in paths]

    def _add_photo(self, name: str) -> None:
        folded = PurePosixPath(_folded(name))
        self.photos[name] = None
        self._by_name[folded.name].append(name)
        self._by_stem[folded.stem].append(name)
        self._photo_folders |= _telling(folded.parent.parts)

    def _called(self, name: str) -> list[str]:
        for spelling in (name, _UPLOAD_PREFIX.sub("", name)):
            for photos in (
                self._by_name.get(spelling),
                self._by_stem.get(spelling),
                self._by_stem.get(spelling.rpartition(".")[0]),
            ):
                if photos:
                    return photos
        return []


def _is_photo(path: Path) -> bool:
    return bool(_PHOTO_ENDINGS.fullmatch(path.suffix.lower()) or filetype.is_image(path))


def _folded(name: str) -> str:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()


def _telling(folders: Iterable[str]) -> set[str]:
    return {
        split_named(x) or canonical_label(_folded(x))
        for x in folders
        if x and not is_plain_folder(x)
    }


def _spellings(folders: Collection[str]) -> set[str]:
    return _telling(folders) | set(map(_folded, folders))
