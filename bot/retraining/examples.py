"""Gathers the cases that retraining may learn from. An unconfirmed prediction is never one."""

import hashlib
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from bot.content.names import OTHER
from inference import outputs
from inference.data.dataset import LabelledBox
from inference.labels import HEALTHY, NOT_RICE, RICE_LABELS
from inference.result import ClipResult
from inference.training.local.examples import TrainingExample
from storage import imports, labelled, scans
from storage.media import Media
from storage.scans import Scan

MOST_CASES = 3000
MOST_TAPS_OF_ONE_FARMER = 60
FEWEST_FOR_NEW_CLASS = 10
"""Reviewed photos of a problem that the model lacks, before retraining tries to add it."""
# People tend to agree with the bot, so agreeing says the least.
TRUST = {"expert": 1.0, "corrected": 0.5, "check": 0.3, "agreed": 0.3}


def photo_cases(db: Database, media: Media, most: int | None = MOST_CASES) -> list[TrainingExample]:
    """Local reviews come first, so that no import can push them out. Taps come last."""
    local, imported = list(_judged_photos(db, media, most)), list(_imported(db, media))
    reviewed = [example for example in local if example.reviewed]
    known = {*RICE_LABELS, NOT_RICE, *(example.label for example in imported)}
    known |= {x for x, n in Counter(y.label for y in reviewed).items() if n >= FEWEST_FOR_NEW_CLASS}
    ranked = [*reviewed, *imported, *(example for example in local if not example.reviewed)]
    return [example for example in ranked if example.label in known][:most]


def _judged_photos(db: Database, media: Media, most: int | None) -> Iterator[TrainingExample]:
    taps = Counter[int]()
    for row in labelled.judged_scans(db, "photo", 10 * most if most else -1):
        label, basis, alone = row["label"], row["basis"], row["files"] == 1
        # In an album, the case's label may not be what this photo shows.
        astray = not alone and row["scan_label"] == HEALTHY != label
        no_plant = row["verdict"] in ("retake", NOT_RICE) or row["shows_creature"]
        refused = no_plant and not (alone and basis == "expert")
        taps[row["farmer_id"]] += basis != "expert"
        too_many = basis != "expert" and taps[row["farmer_id"]] > MOST_TAPS_OF_ONE_FARMER
        path = media.path(row["stem"] + outputs.CLEAN_PHOTO)
        if label == OTHER or astray or refused or too_many or not path.exists():
            continue
        if basis == "farmer":
            basis = "agreed" if label == row["model_label"] else "corrected"
        key = _key(row["stem"], label, basis)
        yield TrainingExample(key, path, label, TRUST[basis], row["farmer_id"])


def boxed_cases(db: Database, media: Media, scratch: Path) -> list[TrainingExample]:
    """Imported boxes, and the key frames of clips whose one disease a reviewer accepted."""
    cases = [case for case in _imported(db, media) if case.boxes]
    for row, scan, result in _accepted_clips(db, media):
        label = row["label"]
        with zipfile.ZipFile(media.path(scan.stem + outputs.KEY_FRAMES)) as frames:
            for index in result.key_frames:
                if boxes := _boxes_on(result, index):
                    path = Path(frames.extract(f"{index}.jpg", scratch / str(scan.id)))
                    cases.append(
                        TrainingExample(
                            _key(scan.stem, label, index), path, label, 1, row["farmer_id"], boxes
                        )
                    )
    return cases[:MOST_CASES]


def has_boxes(db: Database, media: Media) -> bool:
    return any(case.boxes for case in _imported(db, media)) or any(_accepted_clips(db, media))


def files_in_use(db: Database, media: Media) -> set[Path]:
    frames = (media.path(x.stem + outputs.KEY_FRAMES) for _, x, _ in _accepted_clips(db, media))
    return {*frames, *(case.path for case in photo_cases(db, media))}


def _accepted_clips(
    db: Database, media: Media
) -> Iterator[tuple[dict[str, Any], Scan, ClipResult]]:
    for row in labelled.judged_scans(db, "clip", 200):
        scan = scans.with_stem(db, row["stem"])
        if (
            row["basis"] == "expert"
            and scan
            and media.path(scan.stem + outputs.KEY_FRAMES).exists()
        ):
            result = ClipResult.model_validate(scan.result)
            if list(result.counts) == [row["label"]]:
                yield row, scan, result


def _imported(db: Database, media: Media) -> Iterator[TrainingExample]:
    for row in imports.photos(db):
        boxes = tuple(LabelledBox(label, tuple(corners)) for label, corners in row["boxes"])
        key = _key(row["digest"], row["label"], row["boxes"])
        yield TrainingExample(key, media.imported(row["digest"]), row["label"], 1, boxes=boxes)


def _boxes_on(result: ClipResult, index: int) -> tuple[LabelledBox, ...]:
    shown = ((x.label, x.boxes[index]) for x in result.lesions if index in x.boxes)
    width, height = result.width, result.height
    return tuple(
        LabelledBox(x, (a / width, b / height, c / width, d / height)) for x, (a, b, c, d) in shown
    )


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
