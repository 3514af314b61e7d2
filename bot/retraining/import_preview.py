"""What an import would store, worked out before anything is."""

import hashlib
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.config.settings import Settings
from bot.content.loader import content
from bot.content.names import OTHER
from inference.data.archives import unpack
from inference.data.choices import Choices
from inference.data.listing import Listing
from inference.data.names import SKIP
from inference.data.placing import BoxesOn, Shape
from inference.data.reading import Reading, read
from inference.data.remarks import Remarks
from inference.data.samples import Sample
from inference.errors import InputError
from inference.labels import HEALTHY, NOT_RICE, canonical_label
from inference.models.registry import Role
from storage import imports
from storage.database import connect
from storage.media import Media


@dataclass(frozen=True)
class Preview:
    name: str
    samples: dict[str, Sample]
    """By the digest that each photo is stored under."""
    known: list[str]
    """The labels that a name can be mapped to."""
    renamed: dict[str, str]
    """The set's names that were read as another label."""
    notes: list[str]
    """What is left out by design, or replaced."""
    problems: list[str]
    """What is left out because something is wrong with it."""

    @property
    def photos(self) -> int:
        return len(self.samples)

    @property
    def boxes(self) -> int:
        return sum(len(sample.boxes) for sample in self.samples.values())

    @property
    def labels(self) -> dict[str, int]:
        return dict(sorted(Counter(sample.label for sample in self.samples.values()).items()))

    @property
    def unknown(self) -> dict[str, list[Sample]]:
        """Names to map before anything can be stored, with the photos that have each."""
        unknown = defaultdict(list)
        for sample in self.samples.values():
            for name in {sample.label, *(box.label for box in sample.boxes)} - set(self.known):
                unknown[name].append(sample)
        return dict(sorted(unknown.items()))


@contextmanager
def understand(
    settings: Settings,
    data: Path,
    names: Mapping[str, str] | None = None,
    new_classes: Collection[str] = (),
    boxes_on: BoxesOn | None = None,
) -> Iterator[Preview]:
    """Reads a folder or a zip, whose photos last as long as the block.

    `names` maps the set's names to labels, or to "skip".
    """
    with closing(connect(settings.database)) as db:
        stored = {row["digest"]: row for row in imports.photos(db)}
    known = {
        *settings.registry.base_labels(Role.CLASSIFIER),
        *(HEALTHY, NOT_RICE, *content().problems),
        *(row["label"] for row in stored.values()),
        *(label for row in stored.values() for label, _ in row["boxes"]),
        *map(_class_named, new_classes),
    }
    with _listing(data) as listing:
        reading = read(listing, Choices(names=dict(names or {}), boxes_on=boxes_on), known)
        samples = _by_digest(_importable(reading), Media(settings.data), reading)
        for digest in sorted(samples.keys() & stored.keys(), key=lambda x: samples[x].name):
            before = stored[digest]
            _note_replacement(samples[digest], before["label"], len(before["boxes"]), reading.notes)
        notes, problems = reading.notes.lines(), reading.problems.lines()
        yield Preview(data.resolve().name, samples, sorted(known), reading.renamed, notes, problems)


@contextmanager
def _listing(data: Path) -> Iterator[Listing]:
    if data.is_dir():
        yield Listing(data, confined=False)
    elif data.is_file():
        with tempfile.TemporaryDirectory(prefix="paddyscan-import-") as folder:
            unpack(data, Path(folder))
            yield Listing(Path(folder), confined=True)
    else:
        raise InputError(f"There is no folder or zip file {data}.")


def _class_named(name: str) -> str:
    label = canonical_label(name)
    # A label travels in a Telegram button's 64 bytes.
    if label in (OTHER, SKIP) or not re.fullmatch(r"[a-z][a-z0-9_]{1,31}", label):
        raise InputError(f"{label!r} cannot be a class. Use 2 to 32 Latin letters and digits.")
    return label


def _importable(reading: Reading) -> Iterator[Sample]:
    for sample in reading.samples:
        if sample.split == "test":
            reading.notes.add("Photos left out, as `test` must never be trained on", sample.name)
        elif Shape.of(sample.path) is None:
            reading.problems.add("Photos left out", f"{sample.name}: it is damaged")
        else:
            yield sample


def _by_digest(samples: Iterator[Sample], media: Media, reading: Reading) -> dict[str, Sample]:
    copies = defaultdict(list)
    for sample in samples:
        copies[_digest(sample.path, media)].append(sample)
    unique = {digest: _one_of(same, reading) for digest, same in copies.items()}
    return {digest: sample for digest, sample in unique.items() if sample}


def _digest(path: Path, media: Media) -> str:
    """Of the file as it was first imported, also if it has been exported since."""
    original, kept = path.read_bytes(), media.imported(path.stem[:32])
    if kept.is_file() and kept.read_bytes() == original:
        return kept.stem
    return hashlib.sha256(original).hexdigest()[:32]


def _one_of(copies: Sequence[Sample], reading: Reading) -> Sample | None:
    best, *others = sorted(copies, key=lambda sample: -len(sample.boxes))
    if rival := next((x for x in others if x.label != best.label), None):
        pair = f"{best.name} and {rival.name}"
        reading.problems.add("Photos left out, as they are one photo with two labels", pair)
        return None
    for other in others:
        reading.notes.add("Copies of another photo left out", other.name)
    return best


def _note_replacement(sample: Sample, label: str, boxes: int, notes: Remarks) -> None:
    if sample.label != label:
        cause = "get a new label and lose their old boxes" if boxes else "get a new label"
    elif boxes:
        cause = "get these boxes instead" if sample.boxes else "keep their boxes"
    else:
        cause = "keep their label"
    notes.add(f"Photos imported before, which {cause}", sample.name)
