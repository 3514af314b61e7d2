"""Annotated clips in the MOT 1.1 layout that CVAT exports: `gt/gt.txt` and `gt/labels.txt`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.errors import InputError
from inference.labels import canonical_label
from inference.result import Lesion

_CLIP_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".m4v")


@dataclass(frozen=True)
class AnnotatedClip:
    path: Path
    lesions: Sequence[Lesion]


def read_annotated_clips(folder: Path) -> list[AnnotatedClip]:
    """Every folder below that holds a `gt` folder and one clip."""
    return [_read(table) for table in sorted(folder.rglob("gt/gt.txt"))]


def write_annotations(folder: Path, lesions: Sequence[Lesion]) -> None:
    labels = sorted({lesion.label for lesion in lesions})
    numbers = {label: number for number, label in enumerate(labels, 1)}
    rows = (
        f"{frame + 1},{lesion.id},{x1},{y1},{x2 - x1},{y2 - y1},1,{numbers[lesion.label]},1\n"
        for lesion in lesions
        for frame, (x1, y1, x2, y2) in lesion.boxes.items()
    )
    (folder / "gt").mkdir(exist_ok=True)
    (folder / "gt/labels.txt").write_text("".join(f"{label}\n" for label in labels), "utf-8")
    (folder / "gt/gt.txt").write_text("".join(rows))


def _read(table: Path) -> AnnotatedClip:
    folder, names = table.parents[1], table.with_name("labels.txt")
    clips = [path for path in folder.iterdir() if path.suffix.lower() in _CLIP_SUFFIXES]
    if len(clips) != 1 or not names.exists():
        raise InputError(f"{folder} needs exactly one clip, and gt/labels.txt beside gt/gt.txt.")
    lines = _lines(names)
    labels = dict(enumerate((canonical_label(line) for line in lines if line.strip()), 1))
    lesions: dict[int, Lesion] = {}
    for number, line in enumerate(_lines(table), 1):
        if not line.strip():
            continue
        try:
            frame, track, x, y, width, height, counted, kind = map(float, line.split(",")[:8])
            fresh = Lesion(id=int(track), label=labels[int(kind)], score=1, boxes={})
        except (ValueError, KeyError) as error:
            raise InputError(
                f"{table}, line {number}: expected frame,id,x,y,width,height,1,class "
                "with a class from labels.txt."
            ) from error
        if track < 0:
            raise InputError(f"{table}, line {number}: mark each lesion as a track, not a shape.")
        if counted:
            box = round(x), round(y), round(x + width), round(y + height)
            lesions.setdefault(fresh.id, fresh).boxes[int(frame) - 1] = box
    return AnnotatedClip(clips[0], list(lesions.values()))


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
