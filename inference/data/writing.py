"""Writes labelled photos as a zip with a photos.csv and a COCO boxes.json."""

import csv
import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from globox import Annotation, AnnotationSet, BoundingBox
from PIL import Image

from inference.data.samples import Sample
from inference.data.tables import OWN_TABLE


def write_zip(samples: Sequence[Sample], path: Path) -> None:
    """Each photo, which must be stored upright, goes under its sample's name."""
    table = io.StringIO()
    rows = ((x.name, x.label, x.source, x.group) for x in samples)
    csv.writer(table).writerows([("file", "label", "source", "group"), *rows])
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        archive.writestr(OWN_TABLE, table.getvalue())
        if boxed := [_annotation(sample) for sample in samples if sample.boxes]:
            archive.writestr("boxes.json", json.dumps(AnnotationSet(boxed).to_coco(auto_ids=True)))
        for sample in samples:
            archive.write(sample.path, sample.name)


def _annotation(sample: Sample) -> Annotation:
    with Image.open(sample.path) as image:
        size = image.size
    boxes = [
        BoundingBox.create(label=box.label, coords=box.corners, relative=True, image_size=size)
        for box in sample.boxes
    ]
    return Annotation(sample.name, size, boxes)
