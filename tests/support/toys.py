"""Drawn leaves, and clips of them, from which a toy model learns in seconds."""

import csv
import io
import json
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

SIDE = 224
LABELS = ("healthy", "brown_spot", "sheath_blight", "not_rice")


def leaf(label, seed):
    """The picture, and the boxes of its lesions."""
    rng = np.random.default_rng([seed, (*LABELS, "blue").index(label)])
    picture = np.full((SIDE, SIDE, 3), (45, 110, 45), np.uint8)
    for _ in range(70):
        start, end = rng.integers(0, SIDE, (2, 2)).tolist()
        if label == "not_rice":
            cv2.rectangle(picture, start, end, rng.integers(0, 255, 3).tolist(), -1)
        else:
            green = (int(rng.integers(30, 110)), int(rng.integers(100, 200)), 50)
            cv2.line(picture, start, (start[0] + int(rng.integers(-25, 25)), end[1]), green, 5)
    if label in ("healthy", "not_rice"):
        return picture, []
    x, y = rng.integers(70, SIDE - 70, 2).tolist()
    if label == "blue":
        cv2.fillPoly(
            picture, [np.array([(x, y - 60), (x + 60, y + 40), (x - 60, y + 40)])], (60, 130, 250)
        )
        return picture, [(x - 60, y - 60, x + 60, y + 40)]
    if label == "brown_spot":
        cv2.circle(picture, (x, y), 36, (240, 210, 60), -1)
        cv2.circle(picture, (x, y), 28, (100, 45, 15), -1)
        return picture, [(x - 36, y - 36, x + 36, y + 36)]
    cv2.rectangle(picture, (x - 28, y - 50), (x + 28, y + 50), (235, 235, 225), -1)
    for row in range(y - 40, y + 50, 20):
        cv2.line(picture, (x - 28, row), (x + 28, row), (60, 50, 50), 4)
    return picture, [(x - 28, y - 50, x + 28, y + 50)]


def encoded(pixels, file_format="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


def photo(label, seed=1000):
    return encoded(leaf(label, seed)[0], quality=92)


def write_dataset(folder, each=36, looks=None):
    """`looks` gives the labels to write, and what each is drawn as."""
    rows, images, marks = [], [], []
    for label, look in (looks or dict(zip(LABELS, LABELS, strict=True))).items():
        for number in range(each):
            picture, boxes = leaf(look, number)
            name = f"photos/{label}-{number}.jpg"
            (folder / "photos").mkdir(exist_ok=True)
            (folder / name).write_bytes(encoded(picture, quality=92))
            split = ("train", "val", "train", "train", "test", "train")[number % 6]
            rows.append((name, label, ("north", "south")[number // 6 % 2], split))
            images.append({"id": len(rows), "file_name": name, "width": SIDE, "height": SIDE})
            marks += [
                {
                    "image_id": len(rows),
                    "category_id": LABELS.index(label),
                    "bbox": [a, b, c - a, d - b],
                }
                for a, b, c, d in boxes
            ]
    with (folder / "photos.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "label", "source", "split"), *rows])
    categories = [{"id": number, "name": label} for number, label in enumerate(LABELS)]
    coco = {"images": images, "annotations": marks, "categories": categories}
    (folder / "boxes.json").write_text(json.dumps(coco))
    return folder


def write_frames(path, frames, rate=Fraction(15), codec="libx264", times=None, rotation=0):
    """`times` are in milliseconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = {"gif": "rgb8"}.get(codec, "yuv420p")
        if times:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = times[index] if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def pan(path, labels=("brown_spot", "healthy", "sheath_blight"), **options):
    row = np.hstack([leaf(label, 2000 + number)[0] for number, label in enumerate(labels)])
    lefts = range(0, row.shape[1] - SIDE + 1, 14)
    return write_frames(path, [row[:, left : left + SIDE] for left in lefts], **options)
