"""Labelled photos for training and evaluation, from a folder or a zip. See docs/data.md."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from inference.data.archives import unpacked_in_cache
from inference.data.choices import Choices, read_choices
from inference.data.listing import Listing
from inference.data.reading import read
from inference.data.samples import LabelledBox, Sample
from inference.errors import InputError
from inference.labels import canonical_label

__all__ = ["LabelledBox", "Sample", "one_a_scene", "read_dataset", "read_separated"]

log = logging.getLogger(__name__)


def read_dataset(folder: Path, unsplit_as: str | None = None) -> list[Sample]:
    """Photos with no stated split go to `unsplit_as`, or else to `train` and `val` by group."""
    reading = read(_listing(folder), Choices())
    for line in (*reading.problems.lines(), *reading.notes.lines()):
        log.warning("%s", line)
    return [
        replace(sample, split=sample.split or unsplit_as or _drawn_split(sample.group))
        for sample in reading.samples
    ]


def one_a_scene(samples: Iterable[Sample]) -> list[Sample]:
    """Or a scene that was shot thirty times would count thirty times."""
    return list({(sample.group, sample.label): sample for sample in samples}.values())


def read_separated(folder: Path) -> frozenset[str]:
    """The labels whose symptoms `classes.toml` asks to be trained as classes of their own."""
    return frozenset(map(canonical_label, read_choices(_listing(folder)).separate))


def _listing(data: Path) -> Listing:
    if not data.exists():
        raise InputError(f"There is no folder or zip file {data}.")
    return Listing(unpacked_in_cache(data) if data.is_file() else data, confined=data.is_file())


def _drawn_split(group: str) -> str:
    return "val" if hashlib.sha256(group.encode()).digest()[0] % 6 == 0 else "train"
