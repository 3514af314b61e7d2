"""Unpacks a zip of labelled photos, within limits."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import platformdirs

from inference.errors import InputError

MAX_BYTES = 10 * 10**9
MAX_FILES = 200_000
MAX_GROWTH = 100
"""Photos hardly shrink in a zip, so one that grows this many times over is no set of photos."""
_ALWAYS_ALLOWED_BYTES = 50 * 10**6


def unpack(archive: Path, folder: Path) -> None:
    """Into an existing folder. Links in the zip become plain files."""
    try:
        with zipfile.ZipFile(archive) as packed:
            entries = {_path_of(x): x for x in packed.infolist() if x.filename[-1:] not in "/\\"}
            _check(archive, entries, folder)
            for name, entry in entries.items():
                path = folder.joinpath(*name.parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                with packed.open(entry) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(f"{archive.name} is neither a folder nor a whole zip file.") from error
    except (OSError, NotImplementedError) as error:
        raise InputError(f"{archive.name} could not be unpacked: {error}.") from error


def unpacked_in_cache(archive: Path) -> Path:
    """The same folder every time, so that a killed training goes on with the same paths."""
    status = archive.stat()
    identity = repr((archive.resolve(), status.st_size, status.st_mtime_ns))
    cache = platformdirs.user_cache_path("paddyscan") / "unpacked"
    folder = cache / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            unpack(archive, draft)
            draft.rename(folder)
    return folder


def _path_of(entry: zipfile.ZipInfo) -> PureWindowsPath:
    """A Windows path, since that splits at either slash and knows drives."""
    name = entry.filename
    with suppress(UnicodeError):  # macOS writes UTF-8 names without the flag that says so.
        name = name.encode("cp437").decode()
    return PureWindowsPath(name)


def _check(archive: Path, entries: dict[PureWindowsPath, zipfile.ZipInfo], folder: Path) -> None:
    # zipfile reads no more than an entry's stated size, so the stated sizes can be trusted.
    size = sum(entry.file_size for entry in entries.values())
    most = min(MAX_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_GROWTH * archive.stat().st_size))
    if size > most or len(entries) > MAX_FILES:
        raise InputError(
            f"{archive.name} unpacks to {size // 10**6:,} MB in {len(entries):,} files. The limit "
            f"is {MAX_BYTES // 10**9} GB, {MAX_FILES:,} files and {MAX_GROWTH} times its own size."
        )
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"The disk has no room for the {size // 10**6:,} MB in {archive.name}.")
    for name, entry in entries.items():
        if name.anchor or ".." in name.parts:
            raise InputError(f"{archive.name} has a file outside its folder: {entry.filename!r}.")
        if entry.flag_bits & 1:
            raise InputError(f"{archive.name} has a password. Zip it again without one.")
