import json
import os
import subprocess
import sys
from pathlib import Path

from PIL import Image

from bot.cli import batch
from bot.cli.app import app
from bot.config.settings import Settings
from inference.errors import MediaError
from inference.pipelines.clip_analysis import ClipOptions
from tests.support import toys


def test_a_folder_is_scanned_in_order_and_one_bad_file_stops_nothing(paddyscan, toy_data, tmp_path):
    field, out = tmp_path / "field", tmp_path / "out"
    (field / "north").mkdir(parents=True)
    (field / "a.jpg").write_bytes(toys.photo("brown_spot"))
    (field / "a.png").write_bytes(toys.encoded(toys.leaf("healthy", 1000)[0], "PNG"))
    (field / "b.pdf").write_bytes(b"%PDF-1.4")
    (field / ".DS_Store").write_bytes(b"x")
    toys.pan(field / "north/ধান.mp4")
    done = paddyscan(
        "scan", field, tmp_path / "gone.jpg", "--json", "--out", out, data=toy_data, expect=1
    )
    spotted, healthy, pdf, clip, gone = map(json.loads, done.stdout.splitlines())
    assert (spotted["label"], spotted["output"]) == ("brown_spot", str(out / "a.jpg"))
    assert (healthy["label"], healthy["output"]) == ("healthy", str(out / "a-2.jpg"))
    assert pdf == {"file": str(field / "b.pdf"), "error": "This is a PDF. Send a photo or a clip."}
    assert clip["counts"] == {"brown_spot": 1, "sheath_blight": 1} and Path(clip["output"]).exists()
    assert "No such file" in gone["error"]
    assert Image.open(out / "a.jpg").size == (224, 224)
    assert not (toy_data / "paddyscan.db").exists()


def test_a_fault_of_our_own_on_one_file_stops_no_other(toy_data, tmp_path, monkeypatch, capsys):
    def scan_photo(models, path, out):
        raise {"a.jpg": TypeError(), "b.jpg": MediaError("Too dark.")}[path.name]

    monkeypatch.setattr(batch, "scan_photo", scan_photo)
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_bytes(toys.photo("healthy"))
    assert not batch.scan_files(Settings(data=toy_data), [tmp_path], None, True, ClipOptions())
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert "TypeError" in first["error"] and second["error"] == "Too dark."


def test_output_never_overwrites_an_input(paddyscan, toy_data, tmp_path):
    (tmp_path / "a.jpg").write_bytes(original := toys.photo("sheath_blight"))
    done = paddyscan("scan", tmp_path / "a.jpg", "--out", tmp_path, data=toy_data)
    assert "a.jpg: Sheath blight (" in done.stdout
    assert (tmp_path / "a.jpg").read_bytes() == original and (tmp_path / "a-2.jpg").exists()


def test_a_closed_pipe_leaves_the_rest_of_a_folder_unscanned(toy_data, tmp_path):
    (field := tmp_path / "field").mkdir()
    for number in range(400):
        (field / f"{number}.jpg").write_bytes(toys.photo("healthy"))
    line = [sys.executable, "-m", "bot", "scan", field, "--out", tmp_path / "out"]
    env = os.environ | {"PADDYSCAN_DATA": str(toy_data)}
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=env, cwd=tmp_path) as scan:
        assert b"0.jpg: Healthy" in scan.stdout.readline()
    assert len(list((tmp_path / "out").iterdir())) < 200


def test_an_unknown_setting_stops_the_start(paddyscan):
    assert (
        paddyscan("serve", prot=1, expect=2).stderr == "PADDYSCAN_PROT: there is no such setting\n"
    )


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "bot", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "serve" in done.stdout and "torch" not in done.stderr


def test_the_reference_names_every_command():
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    names = [x.name or x.callback.__name__ for x in app.registered_commands]
    for group in app.registered_groups:
        prefix = f"{group.name} " if isinstance(group.name, str) else ""
        names += [
            prefix + (x.name or x.callback.__name__)
            for x in group.typer_instance.registered_commands
        ]
    assert [name for name in names if f"paddyscan {name}" not in reference] == []
