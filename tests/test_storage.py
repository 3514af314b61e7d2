import os
import sqlite3
import time
from contextlib import closing

import pytest
from sqlite_utils import Database

from storage import farmers
from storage.database import connect, transaction
from storage.migrations import migrations
from tests.support.chat import clip_result


def test_a_database_is_migrated_once_and_uses_wal(tmp_path):
    with closing(connect(tmp_path / "a.db")) as db:
        farmers.add(db, "telegram", "1", "Rina", "bn")
    with closing(connect(tmp_path / "a.db")) as db:
        assert (db.journal_mode, list(migrations.pending(db))) == ("wal", [])
        assert farmers.find(db, "telegram", "1").name == "Rina"


def test_a_database_of_the_first_release_opens_whole(tmp_path):
    with closing(Database(tmp_path / "a.db")) as db:
        migrations.apply(db, stop_before="forgotten_farmers")
        rina, gone, karim = (farmers.add(db, "telegram", x, x, "bn") for x in "123")
        db.execute("DELETE FROM farmers WHERE id = ?", [gone.id])
    with closing(connect(tmp_path / "a.db")) as db:
        assert [farmers.get(db, x.id) for x in (rina, karim)] == [rina, karim]
        assert farmers.forgotten(db) == {gone.id}


def test_a_failed_transaction_leaves_nothing(context):
    with pytest.raises(sqlite3.IntegrityError), transaction(context.db):
        farmers.add(context.db, "telegram", "1", "", "en")
        farmers.add(context.db, "telegram", "1", "", "en")
    assert context.db["farmers"].count == 0


def test_erasing_a_farmer_empties_every_table_and_retires_their_id(farmer, context):
    farmer.has_field("A", 1, 2)
    card = farmer.scans(clip_result("hispa"))
    farmer.taps(card, 0)
    farmer.taps(card, "Ask an expert")
    kept = {
        "scans",
        "lesions",
        "events",
        "findings",
        "reviews",
        "jobs",
        "cases",
        "fields",
        "outbox",
    }
    assert all(context.db[table].count for table in kept)
    farmers.erase(context.db, 1)
    assert not any(context.db[table].count for table in kept)
    assert farmers.forgotten(context.db) == {1}
    assert farmers.add(context.db, "telegram", "5", "", "en").id == 2


def test_one_farmers_files_are_listed_by_stem(context):
    media = context.media
    first, second, others = media.new_stem(1), media.new_stem(1), media.new_stem(11)
    for name in (f"{first}.jpg", f"{first}.clean.jpg", f"{second}.mp4", f"{others}.jpg"):
        media.path(name).touch()
    listed = {stem: [x.path for x in files] for stem, files in media.by_stem(1).items()}
    assert listed == {stem: media.files(stem) for stem in (first, second)}
    assert set(media.by_stem()) == {first, second, others}


def test_a_partial_upload_is_kept_for_a_day_or_while_a_job_needs_it(context):
    media = context.media
    for name, days in {"1-new.part": 0, "1-old.part": 2, "1-job.part": 2, "stray": 0}.items():
        media.incoming(name).touch()
        os.utime(media.incoming(name), (0, time.time() - days * 86400))
    media.clear_incoming({"1-job.part"})
    media.clear_abandoned_uploads({"1-job.part"})
    assert sorted(x.name for x in media.incoming().parent.iterdir()) == ["1-job.part", "1-new.part"]
