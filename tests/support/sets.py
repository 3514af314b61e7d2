"""Small sets of labelled photos, written as labelling tools export them."""

import io
import json
import zipfile
import zlib

from PIL import Image

SIZE = (80, 40)
CORNERS = (0.25, 0.5, 0.75, 0.75)
YOLO = "0.5 0.625 0.5 0.25"


def write(folder, *photos, files=None):
    """Each photo gets a colour of its own. `files` holds text, bytes or JSON by name."""
    for name, content in ({name: photo(name) for name in photos} | (files or {})).items():
        if isinstance(content, dict):
            content = json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def photo(seed):
    file = io.BytesIO()
    Image.new("RGB", SIZE, zlib.crc32(seed.encode()) >> 8).save(file, "JPEG")
    return file.getvalue()


def coco(*marks, size=SIZE, bbox=(20, 20, 40, 10)):
    """A mark is a file's name and the label of its one box."""
    return {
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]}
            for n, (name, _) in enumerate(marks)
        ],
        "categories": [{"id": n, "name": label} for n, (_, label) in enumerate(marks)],
        "annotations": [{"image_id": n, "category_id": n, "bbox": bbox} for n in range(len(marks))],
    }


def voc(name, label, size=SIZE):
    return (
        f"<annotation><filename>{name}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{label}</name><bndbox><xmin>20</xmin><ymin>20</ymin>"
        "<xmax>60.0</xmax><ymax>30</ymax></bndbox></object></annotation>"
    )


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
