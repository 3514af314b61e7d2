import pytest

from inference.errors import InputError
from inference.evaluation.mot import read_annotated_clips, write_annotations
from inference.evaluation.video_metrics import score_clip
from inference.result import Lesion


def lesion(number, box, frames=range(10), label="brown_spot"):
    return Lesion(id=number, label=label, score=0.9, boxes=dict.fromkeys(frames, box))


LEFT, RIGHT = (0, 0, 10, 10), (30, 0, 40, 10)
TRUTH = [lesion(1, LEFT), lesion(2, RIGHT)]


@pytest.mark.parametrize(
    ("reported", "precision", "recall"),
    [
        (TRUTH, 1, 1),
        ([lesion(1, LEFT), lesion(2, LEFT)], 0.5, 0.5),
        ([lesion(1, LEFT, label="hispa")], 0, 0),
        ([lesion(1, (5, 0, 15, 10))], 1, 0.5),
        ([lesion(1, (6, 0, 16, 10))], 0, 0),
        ([lesion(1, LEFT, range(5))], 1, 0.5),
        ([lesion(1, LEFT, range(4))], 0, 0),
        ([lesion(1, LEFT, range(21))], 0, 0),
        ([lesion(1, (0, 0, 42, 12))], 1, 1),
        ([lesion(1, (0, 0, 100, 100))], 0, 0),
    ],
    ids=["exact", "repeat", "class", "near", "far", "half", "brief", "lingering", "group", "loose"],
)
def test_what_counts_as_right(reported, precision, recall):
    figures = score_clip(reported, TRUTH).figures()
    assert (figures["precision"], figures["recall"]) == (precision, recall)


def test_confusion_tells_a_wrong_class_from_a_miss():
    confusion = score_clip([lesion(1, LEFT, label="hispa")], TRUTH).confusion
    assert confusion == {("brown_spot", "hispa"): 1, ("brown_spot", "nothing"): 1}


def test_annotations_as_cvat_exports_them(tmp_path):
    (tmp_path / "row.MP4").touch()
    write_annotations(tmp_path, TRUTH)
    assert [x.boxes for x in read_annotated_clips(tmp_path)[0].lesions] == [x.boxes for x in TRUTH]
    (tmp_path / "gt/labels.txt").write_text("\ufeffHispa\r\nBrown Spot\r\n")
    (tmp_path / "gt/gt.txt").write_text(
        "3,7,1.2,2.0,10.0,20.0,1,2,1.0\r\n4,7,0,0,5,5,0,2,1.0\r\n\r\n"
    )
    (read,) = read_annotated_clips(tmp_path)[0].lesions
    assert (read.label, read.boxes) == ("brown_spot", {2: (1, 2, 11, 22)})
    (tmp_path / "gt/gt.txt").write_text("1,1,0,0,5,5,1,9,1\n")
    with pytest.raises(InputError, match="line 1"):
        read_annotated_clips(tmp_path)


@pytest.mark.parametrize("name", ["gt.txt", "labels.txt"])
def test_annotations_in_another_encoding_are_refused_by_name(tmp_path, name):
    (tmp_path / "row.mp4").touch()
    write_annotations(tmp_path, TRUTH)
    path = tmp_path / "gt" / name
    path.write_text(path.read_text(), "utf-16")
    with pytest.raises(InputError, match=f"{name} is not UTF-8"):
        read_annotated_clips(tmp_path)
