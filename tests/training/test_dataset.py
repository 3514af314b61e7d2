import pytest

from inference.data.dataset import read_dataset
from inference.errors import InputError


@pytest.fixture
def folder(tmp_path):
    for name in ("Brown Spot/a.jpg", "brownspot/b.jpg", "Rice-Bug/c.jpg", "healthy/.DS_Store"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name)
    return tmp_path


def test_label_folders_as_people_spell_them(folder):
    assert [x.label for x in read_dataset(folder)] == ["brown_spot", "rice_bug", "brown_spot"]


@pytest.mark.parametrize(
    "table",
    [
        "file,label,split\nbrownspot/b.jpg,brown_spot,val\n",
        "\ufeffFile;Label;Split\r\nbrownspot\\b.jpg; Brown Spot ;Validation\r\n;;\r\n",
        'split\tlabel\tnote\tfile\n"val"\tBROWN-SPOT\ta, b\tbrownspot/b.jpg',
    ],
)
def test_tables_as_spreadsheets_save_them(folder, table):
    (folder / "photos.csv").write_text(table, "utf-8")
    (sample,) = read_dataset(folder)
    assert (sample.name, sample.label, sample.split) == ("brownspot/b.jpg", "brown_spot", "val")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"name,class\n", "columns file and label"),
        (b"file,label\nmissing.jpg,hispa\n", "line 2: there is no file"),
        (b"file,label,split\nbrownspot/b.jpg,hispa,dev\n", "'dev' is not"),
        ("file,label\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_names_its_fault(folder, table, cause):
    (folder / "photos.csv").write_bytes(table)
    with pytest.raises(InputError, match=cause):
        read_dataset(folder)
