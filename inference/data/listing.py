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
        self.photos: list[str] = []
        self.texts: list[str] = []
        self.others: list[str] = []
        for path in visible_files(folder):
            name, ending = path.relative_to(folder).as_posix(), path.suffix.lower()
            if _TEXT_ENDINGS.fullmatch(ending):
                self.texts.append(name)
            elif _is_photo(path) and not _MASK_FOLDERS.search(name):
                self.photos.append(name)
            else:
                self.others.append(name)
        self._photos = frozenset(self.photos)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in self.photos:
            folded = PurePosixPath(_folded(name))
            self._by_name[folded.name].append(name)
            self._by_stem[folded.stem].append(name)
        parents = {name.rpartition("/")[0] for name in self.photos}
        self._photo_folders = _telling(x for parent in parents for x in parent.split("/"))

    def texts_ending(self, *endings: str) -> list[str]:
        return [name for name in self.texts if name.lower().endswith(endings)]

    def text(self, name: str) -> str:
        content = (self.folder / name).read_bytes()
        encodings = ["utf_8", "utf_16", "cp1252"]
        best = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=encodings).best()
        if best is None:
            raise InputError(f"{name} is not text that I can read. Save it as UTF-8.")
        return str(best)

    def find(self, given: str, named_in: str, labels: Collection[str] = ()) -> list[str]:
        """The photos that best fit a name which the file `named_in` gives: one, if all is well.

        Tools write backslashes, a server's path, a URL, or no folder or ending at all. Among
        photos of one name, the folders that they share with the name, the file and `labels` decide.
        """
        given, source = given.strip().replace("\\", "/"), PurePosixPath(named_in)
        for path in (posixpath.normpath(source.parent / given), posixpath.normpath(given)):
            if path in self._photos or self._is_unlisted_photo(path):
                return [path]
        *folders, name = re.split(r"/|\?d=", _folded(unquote(given)))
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

    def _is_unlisted_photo(self, name: str) -> bool:
        """One outside the folder, or behind a link."""
        if self._confined or _TEXT_ENDINGS.fullmatch(PurePosixPath(name).suffix.lower()):
            return False
        with suppress(OSError):  # The name is too long for a file.
            return (self.folder / name).is_file()
        return False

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
