import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.data.dataset import read_dataset
from inference.errors import InputError
from tests.support import sets


@pytest.fixture
def folder(tmp_path):
    photos = ("Brown Spot/a.jpg", "brownspot/b.jpg", "Rice-Bug/c.jpg")
    return sets.write(tmp_path, *photos, files={"healthy/.DS_Store": "x"})


def test_label_folders_as_people_spell_them(folder):
    assert [x.label for x in read_dataset(folder)] == ["brown_spot", "rice_bug", "brown_spot"]


@pytest.mark.parametrize(
    "table",
    [
        "file,label,split\nbrownspot/b.jpg,brown_spot,val\n",
        "\ufeffFile;Label;Split\r\nbrownspot\\b.jpg; Brown Spot ;Validation\r\n;;\r\n",
        'split\tlabel\tnote\tfile\n"val"\tBROWN-SPOT\ta, b\tbrownspot/b.jpg',
        "sep=;\r\nfile;label;split\r\nbrownspot/b.jpg;brown_spot;val\r\n",
        "Survey, north, 2026;;\n;;\n;File name;Class;Split\n;b.JPG;brown spot;valid",
        "file,label,split\rC:\\Users\\me\\brownspot\\b.jpg,brown_spot,val\r",
    ],
)
def test_tables_as_spreadsheets_save_them(folder, table):
    (folder / "photos.csv").write_bytes(table.encode())
    (sample,) = read_dataset(folder)
    assert (sample.name, sample.label, sample.split) == ("brownspot/b.jpg", "brown_spot", "val")


@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.lists(st.text('Rizé ,;"\n', max_size=12), max_size=3),
    st.permutations(["file", "label", "source"]),
)
def test_any_saved_table_reads_like_a_clean_one(tmp_path, delimiter, encoding, titles, columns):
    row = {"file": "café/1.jpg", "label": "hispa", "source": 'Niño; "b", c'}
    table = io.StringIO()
    lines = [*([title] for title in titles), columns, [row[x] for x in columns]]
    csv.writer(table, delimiter=delimiter).writerows(lines)
    sets.write(tmp_path, row["file"], files={"photos.csv": table.getvalue().encode(encoding)})
    (sample,) = read_dataset(tmp_path)
    assert (sample.name, sample.label, sample.source) == tuple(row.values())


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,kind\n", "columns file and label"),
        ("file,label\nmissing.jpg,hispa\n", "line 2: there is no file"),
        ("Title\nfile,label\nRice-Bug/b.jpg,hispa\n", "line 3: there is no file"),
        ("file,label\nbrownspot/b.jpg,\n", "line 2: the label is empty"),
        ("file,label,split\nbrownspot/b.jpg,hispa,dev\n", "'dev' is not"),
    ],
)
def test_a_bad_table_names_its_fault(folder, table, cause):
    (folder / "photos.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        read_dataset(folder)


def test_roboflows_table_of_classes(reading):
    table = (
        "filename, Blast, Healthy, Unlabeled\n"
        "a_jpg.rf.1.jpg, 1, 0, 0\na_jpg.rf.2.jpg, 1, 0, 0\nb.jpg, 0.0, 1.0, 0.0\n"
        "both.jpg, 1, 1, 0\nnone.jpg, 0, 0, 1\n"
    )
    photos = [f"valid/{line.split(',')[0]}" for line in table.splitlines()[1:]]
    read = reading(*photos, files={"valid/_classes.csv": table})
    assert [(x.label, x.split, x.group) for x in read.samples] == [
        ("leaf_blast", "val", "a_jpg"),
        ("leaf_blast", "val", "a_jpg"),
        ("healthy", "val", "valid/b.jpg"),
    ]
    assert read.notes.lines() == [
        "Photos left out, as they have several labels (1): valid/both.jpg",
        "Photos left out, as they have no label or box (1): valid/none.jpg",
    ]


def test_kaggles_paddy_doctor(reading):
    read = reading(
        "train_images/dead_heart/1.jpg",
        "train_images/normal/2.jpg",
        "test_images/1.jpg",
        files={
            "train.csv": "image_id,label,age\n1.jpg,dead_heart,45\n2.jpg,normal,45\n9.jpg,blast,45",
            "sample_submission.csv": "image_id,label\n1.jpg,blast",
        },
    )
    assert [(x.label, x.symptom, x.split) for x in read.samples] == [
        ("stem_borer", "dead_heart", "train"),
        ("healthy", "", "train"),
    ]
    assert read.renamed == {"dead_heart": "stem_borer", "normal": "healthy"}
    assert read.problems.lines() == [
        "Rows left out (1): train.csv, line 4: there is no file '9.jpg'"
    ]
