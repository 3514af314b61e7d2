"""`paddyscan import`: labelled photos from an operator, stored as reviewed cases."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bot.config.settings import Settings
from bot.content.advice import OTHER
from inference.data.dataset import Sample, read_dataset
from inference.errors import InputError
from inference.files import replacing
from inference.labels import NOT_RICE, canonical_label
from inference.media.kinds import kind_of
from inference.media.photos import read_photo, write_photo
from inference.models.registry import Role
from storage import labelled
from storage.database import connect
from storage.media import Media


def import_photos(settings: Settings, folder: Path, new_classes: Sequence[str]) -> bool:
    """True if every photo was stored."""
    samples = read_dataset(folder, unsplit_as="train")
    wanted = [sample for sample in samples if sample.split != "test"]
    media, stored, failures = Media(settings.data), Counter[str](), 0
    with closing(connect(settings.database)) as db:
        known = {*settings.registry.base_labels(Role.CLASSIFIER), NOT_RICE}
        _check_labels(wanted, known | {row["label"] for row in labelled.imports(db)}, new_classes)
        for digest, sample in tqdm(_by_content(wanted).items(), unit="photo", disable=None):
            try:
                if kind_of(sample.path) == "clip":
                    raise InputError("Clips cannot be imported.")
                with replacing(media.imported(digest)) as draft:
                    write_photo(np.asarray(read_photo(sample.path).image), draft, 92)
            except InputError as error:
                tqdm.write(f"{sample.name}: {error}")
                failures += 1
                continue
            labelled.add_import(
                db, digest, sample.label, [(x.label, x.corners) for x in sample.boxes]
            )
            stored[sample.label] += 1
    counts = ", ".join(f"{label} {count}" for label, count in sorted(stored.items()))
    print(f"Imported {stored.total()} photos: {counts}.")
    if held_back := len(samples) - len(wanted):
        print(f"Left out {held_back} photos of the `test` split, which must never be trained on.")
    return not failures


def _check_labels(samples: Sequence[Sample], known: set[str], new_classes: Sequence[str]) -> None:
    new = set(map(canonical_label, new_classes))
    # A label travels in a Telegram button's 64 bytes.
    if bad := [x for x in new if x == OTHER or not re.fullmatch(r"[a-z][a-z0-9_]{1,31}", x)]:
        raise InputError(f"{bad[0]!r} cannot be a class. Use 2 to 32 Latin letters and digits.")
    for sample in samples:
        for label in {sample.label, *(box.label for box in sample.boxes)} - known - new:
            raise InputError(
                f"Nothing was imported: {sample.name} has the unknown label {label!r}. "
                f"Use one of {', '.join(sorted(known))}, or add it with --new-class {label}."
            )


def _by_content(samples: Sequence[Sample]) -> dict[str, Sample]:
    unique: dict[str, Sample] = {}
    for sample in samples:
        first = unique.setdefault(hashlib.sha256(sample.path.read_bytes()).hexdigest()[:32], sample)
        if first.label != sample.label:
            raise InputError(
                f"Nothing was imported: {first.name} and {sample.name} are one photo, "
                "with two labels."
            )
    return unique
