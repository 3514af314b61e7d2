import subprocess
import sys

import pytest

from inference.data.dataset import LabelledBox, read_dataset, read_separated
from inference.errors import InputError
from tests.support import sets
from tests.support.sets import YOLO, coco, voc

OUTLINE = "0.25 0.5 0.75 0.5 0.5 0.75"
LABELME = {"label": "hispa", "shape_type": "rectangle", "points": [[60, 30], [20, 20]]}
CVAT = '<annotations><image name="a.jpg" width="80" height="40">{}</image></annotations>'

BOXED = {
    "Ultralytics": (
        "images/val/a.jpg",
        {"labels/val/a.txt": f"1 {YOLO}\n\n", "rice.yaml": "names:\n  0: no\n  1: Hispa"},
        "val",
    ),
    "Roboflow's YOLO outlines": (
        "valid/images/a.rf.1.jpg",
        {"valid/labels/a.rf.1.txt": f"0 {OUTLINE}", "data.yaml": "names: ['hispa']"},
        "val",
    ),
    "labelImg on Windows": (
        "batch 1/a.JPG",
        {"batch 1/a.txt": f"\ufeff1 {YOLO}\r\n", "batch 1/classes.txt": "dog\r\nhispa\r\n"},
        "",
    ),
    "Darknet": (
        "obj/a.png",
        {"obj/a.txt": f"0 {YOLO}", "obj.names": "hispa\n", "test.txt": "data/obj/a.png\n"},
        "test",
    ),
    "Pascal VOC": (
        "VOC2012/JPEGImages/a.jpg",
        {
            "VOC2012/Annotations/a.xml": voc("a", "hispa"),
            "VOC2012/ImageSets/Main/test.txt": "a\n",
            "VOC2012/SegmentationClass/a.png": sets.photo("mask"),
        },
        "test",
    ),
    "VOC, renamed and with no size": ("a.jpg", {"a.xml": voc("IMG_1.jpg", "hispa", (0, 0))}, ""),
    "Roboflow's COCO": (
        "train/a.jpg",
        {"train/_annotations.coco.json": coco(("a.jpg", "hispa"))},
        "train",
    ),
    "COCO": (
        "images/a.jpg",
        {"annotations/instances_val2017.json": coco(("a.jpg", "hispa"))},
        "val",
    ),
    "two formats at once": (
        "a.jpg",
        {"a.xml": voc("a.jpg", "hispa"), "result.json": coco(("a.jpg", "hispa"))},
        "",
    ),
    "TensorFlow's CSV": (
        "test/a.jpg",
        {
            "test/_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
            "a.jpg,80,40,hispa,20,20,60,30"
        },
        "test",
    ),
    "a table of boxes with splits": (
        "a.jpg",
        {"photos.csv": "file;label;xmin;ymin;xmax;ymax;split\na.jpg;hispa;20,0;20;60;30;test"},
        "test",
    ),
    "LabelMe": ("a.jpg", {"a.json": {"imagePath": "..\\a.jpg", "shapes": [LABELME]}}, ""),
    "CVAT's boxes": (
        "images/a.jpg",
        {
            "annotations.xml": CVAT.format(
                '<box label="hispa" xtl="20" ytl="20" xbr="60" ybr="30"/>'
            )
        },
        "",
    ),
    "CVAT's polygons": (
        "images/a.jpg",
        {"annotations.xml": CVAT.format('<polygon label="hispa" points="20,20;60,20;40,30"/>')},
        "",
    ),
}


@pytest.mark.parametrize("wrapper", ["", "export 3/Rice blast/"])
@pytest.mark.parametrize("tool", BOXED)
def test_every_tools_export_gives_the_same_box(reading, tool, wrapper):
    photo, files, split = BOXED[tool]
    read = reading(wrapper + photo, files={wrapper + name: x for name, x in files.items()})
    (sample,) = read.samples
    assert (sample.name, sample.label, sample.split) == (wrapper + photo, "hispa", split)
    assert sample.boxes == (LabelledBox("hispa", sets.CORNERS),)
    assert read.problems.lines() == []


@pytest.mark.parametrize(
    "labels",
    [
        {"Rice leaves/Blue rot/1.jpg": "blue_rot", "Rice leaves/Red rot/2.jpg": "red_rot"},
        {"set/train/Rice___Hispa/1.jpg": "hispa", "set/valid/Blue rot/2.jpg": "blue_rot"},
        {"Field/Browon Spot/1.jpg": "browon_spot", "Field/Tungro/1.jpg": "tungro"}
        | {"White/BLB/1.jpg": "bacterial_leaf_blight"},
        {"Blue rot/plot 1/1.jpg": "blue_rot", "hispa/plot 2/1.jpg": "hispa"},
        {"Rice blast/healthy/1.jpg": "healthy", "not rice/maize/healthy/1.jpg": "not_rice"},
        {"Blue rot/1.jpg": "blue_rot"},
    ],
)
def test_the_folder_that_is_the_label(reading, labels):
    assert {x.name: x.label for x in reading(*labels).samples} == labels


def test_folders_above_labels_are_named_and_can_be_mapped(reading):
    photos = ("maize/healthy/1.jpg", "rice/healthy/1.jpg")
    assert reading(*photos).notes.lines()[0].endswith("(2): maize; rice")
    mapped = reading(*photos, names={"Maize": "not rice"})
    assert [x.label for x in mapped.samples] == ["not_rice", "healthy"]


def test_a_photo_takes_the_label_of_its_largest_problem(reading):
    files = {
        "classes.txt": "healthy\nhispa\ntungro",
        "a.txt": f"0 .5 .5 1 1\n1 .5 .5 .1 .1\n1 .2 .2 .1 .1\n2 {YOLO}",
        "b.txt": f"0 {YOLO}",
        "c.txt": "",
    }
    read = reading("a.jpg", "b.jpg", "c.jpg", files=files)
    assert [(x.label, len(x.boxes)) for x in read.samples] == [("tungro", 3), ("healthy", 0)]
    assert read.notes.lines() == [
        "Boxes left out, as healthy is no lesion (2): a.jpg; b.jpg",
        "Photos left out, as they have no label or box (1): c.jpg",
    ]
    mapped = reading(names={"unlabelled": "healthy", "tungro": "skip"})
    assert [(x.label, len(x.boxes)) for x in mapped.samples][::2] == [("hispa", 2), ("healthy", 0)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "No labelled photos"),
        ({"a.txt": f"0 {YOLO}\n3 {YOLO}", "classes.txt": "hispa"}, "a.txt, line 2 .* no class 3"),
        ({"a.txt": f"0 0.5 0.5\n0 {YOLO}"}, "a.txt, line 1"),
        ({"a.txt": "0 40 20 10 10"}, "a box in a.txt lies outside"),
        ({"a.xml": voc("a.jpg", "hispa")[:-9]}, "a.xml is not a Pascal VOC"),
        ({"boxes.json": {"images": []}}, "'categories' is missing"),
        ({"boxes.json": coco(("b.jpg", "hispa"))}, "None of the boxes .* 'b.jpg'"),
        ({"data.yaml": "names: [a"}, "data.yaml is not YAML"),
        ({"via.json": {"regions": []}}, "Not read, .*via.json"),
    ],
)
def test_a_set_that_cannot_be_read_says_why(reading, files, cause):
    with pytest.raises(InputError, match=cause):
        reading("a.jpg", files=files)


def test_training_takes_its_choices_from_the_set_and_hears_what_was_left_out(tmp_path, caplog):
    choices = 'separate = ["Stem borer"]\nnames."leaf smut" = "brown_spot"'
    sets.write(tmp_path, "x/Leaf Smut/a.jpg", "x/b.jpg", files={"x/classes.toml": choices})
    assert [x.label for x in read_dataset(tmp_path)] == ["brown_spot"]
    assert read_separated(tmp_path) == {"stem_borer"}
    assert "x/b.jpg" in caplog.text


def test_the_reader_does_not_import_torch():
    code = "import sys, bot.retraining.importing, bot.retraining.exporting; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "inference.data.reading" in modules and "torch" not in modules
