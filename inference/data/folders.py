"""The labels and splits that a set's folders and lists of names give its photos."""

from collections.abc import Collection
from pathlib import PurePosixPath

from inference.data.listing import Listing
from inference.data.names import SKIP, Names, is_plain_folder, split_named
from inference.data.remarks import Remarks
from inference.labels import NOT_RICE

Folder = tuple[str, ...]


def folder_labels(photos: Collection[str], names: Names, notes: Remarks) -> dict[str, str]:
    """The name of the folder that labels each photo, where one does."""
    parents = {photo: tuple(photo.split("/")[:-1]) for photo in photos}
    folders = set(parents.values())
    wrappers, sections = _wrappers(folders), _sections(folders, names)
    for section in sorted(sections - wrappers):
        if not (names.known(section[-1]) or _says_nothing(section[-1])):
            notes.add("Folders not taken as labels, as they hold labels", "/".join(section))
    labels = {folder: _label(folder, wrappers | sections, names) for folder in folders}
    return {photo: labels[folder] for photo, folder in parents.items() if labels[folder]}


def split_of(file: str) -> str:
    """By the innermost folder that names one."""
    return next(filter(None, map(split_named, reversed(file.split("/")[:-1]))), "")


def listed_splits(listing: Listing) -> dict[str, str]:
    """From lists such as `test.txt`, which Pascal VOC and Darknet keep."""
    splits: dict[str, str] = {}
    for file in listing.texts_ending(".txt"):
        if split := split_named(PurePosixPath(file).stem):
            for line in filter(str.strip, listing.text(file).splitlines()):
                for photo in listing.find(line, file):
                    splits[photo] = "test" if splits.get(photo) == "test" else split
    return splits


def _label(folder: Folder, holders: set[Folder], names: Names) -> str:
    """The innermost known name, as in "Rice blast/healthy". Else the outermost that may be one."""
    known = [name for name in folder if names.known(name)]
    overruling = [name for name in known if names.known(name) in (SKIP, NOT_RICE)]
    possible = [
        name
        for depth, name in enumerate(folder, 1)
        if folder[:depth] not in holders and not _says_nothing(name)
    ]
    return next(iter([*overruling, *reversed(known), *possible]), "")


def _says_nothing(name: str) -> bool:
    return bool(split_named(name)) or is_plain_folder(name)


def _wrappers(folders: set[Folder]) -> set[Folder]:
    """Those around all the other folders, such as unzipping leaves."""
    inner = [folder for folder in folders if folder]
    return {
        inner[0][:depth]
        for depth in range(1, max(map(len, inner), default=0))
        if len({folder[:depth] for folder in inner}) == 1
    }


def _sections(folders: set[Folder], names: Names) -> set[Folder]:
    """Those that hold labels or splits, such as "Original" and "Augmented"."""
    return {
        folder[:outer]
        for folder in folders
        for depth, name in enumerate(folder)
        if names.known(name) or (split_named(name) and depth + 1 < len(folder))
        for outer in range(1, depth + 1)
    }
