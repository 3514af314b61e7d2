import pytest

from inference.data import archives
from inference.data.dataset import read_dataset
from inference.errors import InputError
from tests.support import sets


def test_a_zip_from_windows_or_macos_reads_like_its_folder(tmp_path):
    files = {
        "rice\\hispa\\": "",
        "rice\\hispa\\ধান.jpg": sets.photo("a"),
        "rice/tungro/b.jpg": sets.photo("b"),
        "__MACOSX/rice/tungro/._b.jpg": "x",
    }
    archive = sets.zipped(tmp_path / "rice.zip", files)
    samples = read_dataset(archive)
    assert [(x.label, x.path.name) for x in samples] == [("hispa", "ধান.jpg"), ("tungro", "b.jpg")]
    assert read_dataset(archive) == samples and samples[0].path.read_bytes() == sets.photo("a")


@pytest.mark.parametrize("name", ["../a.jpg", "x\\..\\..\\a.jpg", "{}/a.jpg", "C:/a.jpg"])
def test_a_zip_writes_nothing_outside_its_folder(tmp_path, name):
    archive = sets.zipped(tmp_path / "z.zip", {"ok.jpg": "x", name.format(tmp_path): "x"})
    (folder := tmp_path / "inside").mkdir()
    with pytest.raises(InputError, match="outside its folder"):
        archives.unpack(archive, folder)
    assert sorted(tmp_path.rglob("*")) == [folder, archive]


def test_only_a_folders_table_may_name_photos_outside_it(tmp_path):
    table = {"photos.csv": f"file,label\n{sets.write(tmp_path, 'private.jpg')}/private.jpg,hispa"}
    assert len(read_dataset(sets.write(tmp_path / "set", files=table))) == 1
    with pytest.raises(InputError, match="there is no file"):
        read_dataset(sets.zipped(tmp_path / "z.zip", table))


@pytest.mark.parametrize("limit", [{}, {"MAX_BYTES": 100}, {"MAX_FILES": 1}])
def test_a_zip_past_a_limit_is_refused_unopened(tmp_path, monkeypatch, limit):
    for name, value in limit.items():
        monkeypatch.setattr(archives, name, value)
    archive = sets.zipped(tmp_path / "z.zip", {"a": bytes(101 if limit else 51 * 10**6), "b": ""})
    with pytest.raises(InputError, match="The limit is"):
        archives.unpack(archive, tmp_path)
    assert list(tmp_path.iterdir()) == [archive]


def test_half_a_zip_is_refused(tmp_path):
    archive = sets.zipped(tmp_path / "z.zip", {"hispa/a.jpg": sets.photo("a")})
    archive.write_bytes(archive.read_bytes()[:100])
    with pytest.raises(InputError, match="whole zip"):
        read_dataset(archive)
