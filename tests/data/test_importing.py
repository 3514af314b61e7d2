import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from sqlite_utils import Database

from bot.content.loader import content
from bot.retraining import importing
from bot.retraining.examples import photo_cases
from bot.retraining.exporting import export_reviewed
from bot.retraining.import_preview import understand
from inference.data.dataset import read_dataset
from inference.errors import InputError
from storage import imports
from storage.database import connect
from storage.migrations import migrations
from tests.support import sets
from tests.support.chat import Chatter, photo_result
from tests.support.shared import SHARED, needs_shared


@pytest.fixture
def store(context, tmp_path_factory):
    def run(files, **choices):
        folder = sets.write(tmp_path_factory.mktemp("set"), files=files)
        with understand(context.settings, folder, **choices) as preview:
            return preview, importing.store(context.settings, preview)

    return run


def learnt(context):
    cases = photo_cases(context.db, context.media)
    assert all(case.path.exists() for case in cases)
    return sorted((case.label, len(case.boxes)) for case in cases)


A, B = sets.photo("a"), sets.photo("b")
BOXED = {"hispa/a.jpg": A, "boxes.json": sets.coco(("a.jpg", "hispa"))}


def test_a_preview_stores_nothing_and_unknown_names_wait_for_a_mapping(context, store, tmp_path):
    files = {"Blight/a.jpg": A, "smut/b.jpg": B, "test/hispa/c.jpg": sets.photo("c")}
    with understand(context.settings, sets.write(tmp_path / "set", files=files)) as preview:
        assert (preview.photos, list(preview.unknown)) == (2, ["blight", "smut"])
        assert "test/hispa/c.jpg" in preview.notes[0]
        with pytest.raises(InputError, match="unknown label 'blight'"):
            importing.store(context.settings, preview)
    assert learnt(context) == importing.batches(context.settings) == []
    store(files, names={"blight": "Sheath blight", "smut": "skip"})
    assert learnt(context) == [("sheath_blight", 0)]


def test_every_problem_that_has_advice_needs_no_new_class(context, store):
    problems = content().problems
    store({f"{x.replace('_', ' ').title()}/1.jpg": sets.photo(x) for x in problems})
    assert len(problems) >= 45 and learnt(context) == [(x, 0) for x in sorted(problems)]


def test_importing_again_without_boxes_keeps_them(context, store):
    store(BOXED)
    preview, _ = store({"hispa/renamed.jpg": A})
    assert learnt(context) == [("hispa", 1)] and "keep their boxes" in preview.notes[0]


def test_undoing_in_any_order_restores_what_was_replaced(context, store):
    first = store(BOXED)[1].batch
    preview, second = store({"tungro/a.jpg": A, "tungro/b.jpg": B})
    assert "lose their old boxes" in preview.notes[0]
    assert importing.batches(context.settings) == [second.batch, first]
    assert learnt(context) == [("tungro", 0)] * 2
    importing.undo(context.settings, second.batch.id)
    assert learnt(context) == [("hispa", 1)]
    third = store({"healthy/a.jpg": A})[1].batch
    importing.undo(context.settings, first.id)
    assert learnt(context) == [("healthy", 0)]
    with pytest.raises(InputError, match="no import"):
        importing.undo(context.settings, second.batch.id)
    importing.undo(context.settings, third.id)
    assert learnt(context) == list((context.settings.data / "imported").iterdir()) == []


def test_bad_photos_are_named_and_stop_nothing(context, store):
    cut = sets.photo("c")[:-40]
    files = {"hispa/a.jpg": A, "tungro/a.jpg": A, "hispa/b.jpg": B, "hispa/copy.jpg": B}
    preview, stored = store(files | {"hispa/empty.jpg": b"", "hispa/cut.jpg": cut})
    said = " ".join([*preview.problems, *stored.problems])
    assert all(x in said for x in ("hispa/a.jpg and tungro/a.jpg", "empty.jpg", "cut.jpg"))
    assert learnt(context) == [("hispa", 0)] and stored.batch.labels == {"hispa": 1}


def test_imports_from_before_batches_become_one(tmp_path):
    with closing(Database(sqlite3.connect(tmp_path / "old.db"))) as db:
        migrations.apply(db, stop_before="import_batches")
        db.execute("INSERT INTO imports VALUES ('new', 'hispa', '[[\"hispa\", [0, 0, 1, 1]]]', 2)")
        db.execute("INSERT INTO imports VALUES ('old', 'tungro', '[]', 1)")
        db.commit()
    with closing(connect(tmp_path / "old.db")) as db:
        rows = [(x["digest"], x["label"], x["boxes"]) for x in imports.photos(db)]
        assert rows == [("new", "hispa", [["hispa", [0, 0, 1, 1]]]), ("old", "tungro", [])]
        assert [(x.photos, x.boxes) for x in imports.batches(db)] == [(2, 1)]


def test_an_export_has_the_reviewed_photos_of_willing_farmers(context, store, admin, tmp_path):
    store(BOXED)
    for account, label in enumerate(["Tungro", "Leaf scald", "Brown spot"], 101):
        farmer = Chatter(context, account)
        card = farmer.scans(photo_result("healthy", label.lower().replace(" ", "_")))
        farmer.taps(card, 0)
        if label != "Brown spot":
            farmer.taps(card, "Ask an expert")
            admin.taps(admin.says("/review"), label)
        if label == "Leaf scald":
            farmer.taps(farmer.says("/settings"), "training")
    assert export_reviewed(context.settings, tmp_path / "out.zip") == 2
    imported, reviewed = sorted(read_dataset(tmp_path / "out.zip"), key=lambda x: x.label)
    assert (imported.label, reviewed.label) == ("hispa", "tungro")
    assert [box.corners for box in imported.boxes] == [sets.CORNERS]


def test_an_export_that_is_corrected_and_imported_makes_no_copies(context, store, tmp_path):
    store({"hispa/a.png": A + b"tail"})
    export_reviewed(context.settings, tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    store(files | {"photos.csv": files["photos.csv"].replace(b",hispa,", b",tungro,")})
    assert learnt(context) == [("tungro", 0)]


def test_the_commands(paddyscan, tmp_path):
    files = {
        "rice/Blight/a.jpg": A,
        "rice/a.xml": sets.voc("a.jpg", "hispa"),
        "rice/blast/b.jpg": B,
    }
    archive, data = sets.zipped(tmp_path / "north.zip", files), tmp_path / "data"
    shown = paddyscan("import", archive, "--dry-run", data=data, expect=1).stdout
    assert "Unknown names: blight 1" in shown and "blast as leaf_blast" in shown
    done = paddyscan("import", archive, "--map", "blight=hispa", "--json", data=data)
    labels = {"hispa": 1, "leaf_blast": 1}
    assert json.loads(done.stdout) == {"photos": 2, "boxes": 1, "labels": labels}
    assert "north.zip  2 photos" in paddyscan("imports", data=data).stdout
    assert "Exported 2" in paddyscan("export", tmp_path / "out.zip", data=data).stdout
    assert "exists" in paddyscan("export", archive, data=data, expect=2).stderr
    assert "Undid" in paddyscan("imports", "--undo", 1, data=data).stdout


@needs_shared
@pytest.mark.parametrize(
    ("name", "labels", "boxes"),
    [
        ("boxes_backslashes", {"brown_spot": 2, "leaf_blast": 2}, 4),
        ("yolo", {"brown_spot": 1, "leaf_blast": 2}, 3),
        ("kaggle_paddy", {"healthy": 1, "leaf_blast": 1, "stem_borer": 1}, 0),
    ],
)
def test_sets_of_real_photos(context, name, labels, boxes):
    with understand(context.settings, SHARED / "inputs/sets" / name) as preview:
        batch = importing.store(context.settings, preview).batch
    assert (batch.labels, batch.boxes, preview.problems) == (labels, boxes, [])
