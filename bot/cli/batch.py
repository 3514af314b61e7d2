"""`paddyscan scan`: files and folders, in order, one line each."""

import json
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from bot.config.settings import Settings
from inference.errors import InputError, MediaError
from inference.files import visible_files
from inference.labels import display_name
from inference.media import limits
from inference.media.admission import PixelBudget
from inference.media.kinds import kind_of
from inference.media.photos import count_pixels
from inference.models.devices import pick_device, pictures_at_once
from inference.models.loaded import Models
from inference.pipelines.clip import scan_clip
from inference.pipelines.clip_analysis import ClipOptions
from inference.pipelines.photo import scan_photo

log = logging.getLogger(__name__)
Record = dict[str, Any]
# A clip holds a decoder's and an encoder's frames, and those already use every core.
_CLIPS_AT_ONCE = threading.Semaphore(2)
# A labelled photo is kept at its full size until it is written, long after its decoding.
_LABELLING = PixelBudget(limits.MAX_PIXELS_AT_ONCE)


class OutputNames:
    """Names labelled files after their inputs, never over an input or each other."""

    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
        self._folder = folder
        self._taken = set(map(self._identity, inputs))

    def claim(self, name: Path, suffix: str) -> Path:
        stems = (f"{name.stem}-{number}" if number > 1 else name.stem for number in count(1))
        paths = (self._folder / name.with_name(stem + suffix) for stem in stems)
        path = next(path for path in paths if self._identity(path) not in self._taken)
        self._taken.add(self._identity(path))
        return path

    @staticmethod
    def _identity(path: Path) -> str:
        return str(path.resolve()).casefold()  # On many disks, A.JPG is a.jpg.


def scan_files(
    settings: Settings, paths: Sequence[Path], out: Path | None, as_json: bool, options: ClipOptions
) -> bool:
    """True if every file could be read."""
    files = list(_files(paths, out))
    names = OutputNames(out, [path for path, _ in files]) if out else None
    at_once = pictures_at_once(pick_device(settings.device))
    # With enough files, one on each core is faster than each on all cores.
    many = len(files) >= 2 * at_once
    threads = max(1, joblib.cpu_count() // at_once) if many else 0
    models = Models(settings.registry.live_paths(), settings.device, threads, settings.large_models)
    all_read = True
    pool = ThreadPoolExecutor(at_once if many else 1)
    try:
        scans = (_prepared(models, path, name, names, options) for path, name in files)
        records = zip(files, pool.map(_outcome, scans), strict=True)
        for (path, _), found in tqdm(records, total=len(files), disable=None, leave=False):
            record = {"file": str(path)} | found
            all_read &= "error" not in record
            tqdm.write(json.dumps(record) if as_json else _sentence(record))
            sys.stdout.flush()
    finally:  # After Ctrl-C or a closed pipe, the rest of the folder must not be scanned.
        pool.shutdown(cancel_futures=True)
    return all_read


def _files(paths: Sequence[Path], out: Path | None) -> Iterator[tuple[Path, Path]]:
    """Each file, with the name that its labelled copy starts from."""
    for path in paths:
        if not path.is_dir():
            yield path, Path(path.name)
            continue
        # An output folder inside the scanned one holds an earlier run's results.
        skipped = out.resolve() if out and path.resolve() in out.resolve().parents else None
        for file in visible_files(path) or [path]:
            if skipped not in file.resolve().parents:
                yield file, file.relative_to(path)


def _prepared(
    models: Models, path: Path, name: Path, names: OutputNames | None, options: ClipOptions
) -> Callable[[], Record]:
    """Claims the output's name now, so that names follow the files' order."""
    try:
        if path.is_dir():
            raise InputError("This folder has no files in it.")
        is_photo = kind_of(path) == "photo"
    except Exception as error:
        return partial(_failure, error)
    out = names.claim(name, ".jpg" if is_photo else ".mp4") if names else None

    def scan() -> Record:
        written = {"output": str(out)} if out else {}
        if is_photo:
            with _LABELLING.admit(count_pixels(path) if out else 0):
                return scan_photo(models, path, out).public() | written
        with _CLIPS_AT_ONCE:
            return scan_clip(models, path, out, options).public() | written

    return scan


def _outcome(scan: Callable[[], Record]) -> Record:
    try:
        return scan()
    except Exception as error:
        if isinstance(error, InputError) and not isinstance(error, MediaError):
            raise  # A model cannot be loaded, so no other file would fare better.
        return _failure(error)


def _failure(error: Exception) -> Record:
    if isinstance(error, InputError):
        return {"error": str(error)}
    if isinstance(error, OSError):
        return {"error": ": ".join(map(str, filter(None, (error.strerror, error.filename)))) + "."}
    log.error("A scan failed.", exc_info=error)
    return {"error": f"The scan failed with {type(error).__name__}. The log has the details."}


def _sentence(record: Record) -> str:
    match record:
        case {"error": error}:
            finding = error
        case {"verdict": "diagnosis", "counts": dict(counts)} if counts:
            finding = ", ".join(f"{display_name(x)} × {number}" for x, number in counts.items())
        case {"verdict": "diagnosis"}:
            finding = f"{display_name(record['label'])} ({min(record['confidence'], 0.99):.0%})"
        case {"verdict": "unsure"}:
            finding = "Not sure: " + " or ".join(map(display_name, record["candidates"])).lower()
        case {"verdict": "retake"}:
            finding = f"Retake ({record['flaw']})"
        case _:
            finding = "Not rice"
    line = f"{record['file']}: {finding}"
    # A file's name must not be able to steer the terminal.
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", line)
