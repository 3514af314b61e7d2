"""Stores an operator's labelled photos as reviewed cases, in batches that can be undone."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from filelock import FileLock, Timeout
from sqlite_utils import Database
from tqdm import tqdm

from bot.config.settings import Settings
from bot.retraining.import_preview import Preview
from inference.data.remarks import Remarks
from inference.errors import InputError
from inference.files import replacing
from inference.media.photos import read_photo, write_photo
from storage import imports
from storage.database import connect, transaction
from storage.imports import Batch
from storage.media import Media

_JPEG_QUALITY = 92


@dataclass(frozen=True)
class Stored:
    batch: Batch
    problems: list[str]
    """Photos whose damage showed only when they were decoded."""


def store(settings: Settings, preview: Preview) -> Stored:
    """The photos count all at once, at the end, so an interrupted import changes nothing."""
    for name, (sample, *_) in preview.unknown.items():
        raise InputError(
            f"Nothing was imported: {sample.name} has the unknown label {name!r}. "
            f"Map it with --map {name}=LABEL, leave it out with --map {name}=skip, or add it "
            f"with --new-class {name}. The labels are {', '.join(preview.known)}."
        )
    media, problems, rows = Media(settings.data), Remarks(), []
    with _sole_change(settings) as db:
        for digest, sample in tqdm(preview.samples.items(), unit="photo", disable=None):
            try:
                if not media.imported(digest).exists():
                    pixels = np.asarray(read_photo(sample.path).image)
                    with replacing(media.imported(digest)) as draft:
                        write_photo(pixels, draft, _JPEG_QUALITY)
            except InputError as error:
                problems.add("Photos left out", f"{sample.name}: {error}")
            else:
                rows.append((digest, sample.label, [(x.label, x.corners) for x in sample.boxes]))
        if not rows:
            raise InputError(" ".join(["Nothing was imported.", *problems.lines()]))
        with transaction(db):
            return Stored(imports.add_batch(db, preview.name, rows), problems.lines())


def batches(settings: Settings) -> list[Batch]:
    """Newest first."""
    with closing(connect(settings.database)) as db:
        return imports.batches(db)


def undo(settings: Settings, batch_id: int) -> Batch:
    """Photos that another batch also has go back to its labels and boxes. The rest are deleted."""
    media = Media(settings.data)
    with _sole_change(settings) as db:
        batch = next((x for x in imports.batches(db) if x.id == batch_id), None)
        if batch is None:
            raise InputError(f"There is no import {batch_id}.")
        with transaction(db):
            unused = imports.remove_batch(db, batch_id)
        for digest in unused:
            media.imported(digest).unlink(missing_ok=True)
    return batch


@contextmanager
def _sole_change(settings: Settings) -> Iterator[Database]:
    """Or an undo could delete a photo that an import has just found to be stored already."""
    try:
        lock = FileLock(settings.data / "imports.lock").acquire(blocking=False)
    except Timeout:
        raise InputError("Another import is running. Try again when it is done.") from None
    with lock, closing(connect(settings.database)) as db:
        yield db
