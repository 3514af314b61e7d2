"""A data folder as 0.3.0 wrote it opens whole."""

import csv
import io
import json
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing

import pytest

from bot.cases import log
from bot.chat import intake
from bot.chat.messages import Tap
from bot.content.loader import content
from bot.retraining import examples
from tests.support.chat import Chatter, buttons, new_context
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
RELEASED = SHARED / "released/0.3.0"
CHATS = json.loads((RELEASED / "chats.json").read_text()) if RELEASED.exists() else {"cards": []}
OPEN_BUTTONS = [
    (card["chat"], button["callback_data"])
    for card in CHATS["cards"]
    for row in card["message"]["reply_markup"]["inline_keyboard"]
    for button in row
]


@pytest.fixture
def old(tmp_path):
    """The database before it is migrated."""
    shutil.unpack_archive(RELEASED / "data.zip", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/paddyscan.db")) as db:
        db.row_factory = sqlite3.Row
        yield db


@pytest.fixture
def migrate(old, tmp_path):
    opened = []

    def migrate():
        old.commit()
        opened.append(new_context(tmp_path / "data", admins=[1]))
        return opened[-1]

    yield migrate
    opened[0].db.close()


def rows(db, sql, *values):
    return [dict(row) for row in db.execute(sql, values)]


def test_the_log_gives_the_findings_that_were_stored(old, migrate):
    before = [tuple(x) for x in old.execute("SELECT * FROM findings ORDER BY case_id")]
    db = migrate().db
    cases = [log.load(db, number) for (number,) in db.execute("SELECT id FROM cases").fetchall()]
    assert [(x.id, *y) for x in cases for y in x.state.findings.items()] == before
    stored = db.execute("SELECT label, basis, main, teaches_up_to FROM findings ORDER BY case_id")
    derived = [tuple(vars(y).values()) for x in cases for y in log.stored_findings(x.state)]
    assert stored.fetchall() == derived
    assert [x.row.farmer_agreed for x in cases] == [x.state.farmer_agreed for x in cases]


def test_a_photo_added_after_an_old_verdict_is_not_covered_by_it(old, migrate):
    old.execute("UPDATE scans SET case_id = 3 WHERE id = 4")
    old.execute("UPDATE cases SET answered = answered + 60 WHERE id = 3")
    old.execute("UPDATE feedback SET action = 'review', subject = 'hispa' WHERE case_id = 3")
    old.execute("UPDATE findings SET label = 'hispa', basis = 'expert' WHERE case_id = 3")
    context = migrate()
    assert sum(x.reviewed for x in examples.photo_cases(context.db, context.media)) == 1
    assert log.load(context.db, 3).state.teaches_up_to("hispa") == 3


def test_the_report_and_the_export_hold_what_they_did(old, migrate):
    cases = rows(old, "SELECT * FROM cases WHERE farmer_id = 2")
    said = "SELECT action, subject, detail FROM feedback WHERE case_id = ?"
    feedback = [rows(old, said, case["id"]) for case in cases]
    context = migrate()
    farmer = Chatter(context, 7)
    report = farmer.says("/report 3650").text.lower()
    assert all(words in report for words in CHATS["report"]) and "scans: 5" in report

    with zipfile.ZipFile(context.media.path(farmer.says("/export").attachment.name)) as archive:
        exported = json.loads(archive.read("data.json"))["cases"]
        table = list(csv.DictReader(io.StringIO(archive.read("cases.csv").decode("utf-8-sig"))))
        scans = {name.split(".")[0] for name in archive.namelist() if name.startswith("media/")}
    assert len(scans) == CHATS["media"] and "media/case-1-scan-1" in scans
    assert [x["decided_by"] for x in table] == ["farmer", "farmer", "check", "model", ""]
    assert [case["feedback"] for case in exported] == feedback
    for case, before in zip(exported, cases, strict=True):
        assert case.items() >= (before | {"answer": case["answer"]}).items() and case["answer"]


@pytest.mark.parametrize(("chat", "action"), OPEN_BUTTONS)
def test_buttons_that_were_open_still_work(migrate, chat, action):
    person = Chatter(context := migrate(), chat)
    reply = person.sends(Tap(action, "37"))
    assert person.outcome.refusal is None and (reply or action.startswith("boxes"))
    if reply and reply.attachment:
        assert context.media.path(reply.attachment.name).exists()
    if action.startswith("check"):
        state = person.case.state
        assert list(state.answers) == ["ooze"] and buttons(reply)
        assert state.concluded or content().questions[state.key.question].text in reply.text


def test_a_move_to_another_field_keeps_what_was_found(migrate):
    context = migrate()
    context.db.execute("UPDATE fields SET planted = date('now', '-80 days')")
    context.db.execute("UPDATE cases SET created = ?", [time.time()])
    for (number,) in context.db.execute("SELECT id FROM cases WHERE answered").fetchall():
        case = log.load(context.db, number)
        assert intake.reassess(context, case).state.findings == case.state.findings
    assert context.db["events"].count_where("action = 'reassess'")
