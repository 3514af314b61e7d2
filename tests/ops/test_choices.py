"""A restore undoes nothing that anyone chose since the backup."""

from contextlib import closing

import pytest

from bot.config.settings import Settings
from bot.server.restoring import finish_restore
from storage import accounts, backups, broadcasts, database, erasures, farmers, fields, staff, state
from storage.database import connect
from tests.support.models import promote
from tests.support.processes import query


class Deployment:
    def __init__(self, data):
        self.data, self.settings = data, Settings(data=data)

    def open(self):
        return closing(connect(self.settings.database))

    def back_up(self):
        with (backup := self.data.with_suffix(".zip")).open("wb") as file:
            backups.write(self.data, file)
        return backup

    def restore(self, backup):
        backups.stage(self.data, backup)
        finish_restore(self.settings)


@pytest.fixture
def bot(tmp_path):
    bot = Deployment(tmp_path / "data")
    with bot.open() as db:
        for account in ("101", "102"):
            farmers.add(db, "telegram", account, "", "en")
    return bot


def test_preferences_and_the_invitation_are_carried_over(bot):
    with bot.open() as db:
        db.execute("ALTER TABLE farmers ADD COLUMN future_choice INTEGER NOT NULL DEFAULT 1")
        database.update(db, "farmers", 2, digest=False)
    backup = bot.back_up()
    with bot.open() as db:
        database.update(db, "farmers", 1, training=False, future_choice=False, field_id=7)
        database.update(db, "farmers", 2, digest=True, language="bn")
        state.put(db, "invite_code", "closed")
    bot.restore(backup)
    assert query(
        bot.data, "SELECT training, future_choice, digest, language, field_id FROM farmers"
    ) == [(0, 0, 1, "en", None), (1, 1, 1, "bn", None)]
    with bot.open() as db:
        assert state.get(db, "invite_code") == "closed"


def add_farmer(db, account, **choices):
    row = {"channel": "telegram", "account": account, "name": "", "language": "en"}
    return database.insert(db, "farmers", **row, created=float(account) + 0.5, **choices)


def test_whoever_joined_since_keeps_their_choices_and_their_id(bot):
    backup = bot.back_up()
    with bot.open() as db:
        farmers.erase(db, 1)
        farmers.erase(db, add_farmer(db, "103"))
        add_farmer(db, "101", training=False)
    bot.restore(backup)
    assert query(bot.data, "SELECT id, account, training FROM farmers") == [
        (2, "102", 1),
        (4, "101", 0),
    ]


def test_a_server_that_started_empty_adds_its_choices_but_not_its_defaults(bot, tmp_path):
    with bot.open() as db:
        database.update(db, "farmers", 1, training=False)
        state.put(db, "invite_code", "closed")
    fresh = Deployment(tmp_path / "fresh")
    with fresh.open() as db:
        add_farmer(db, "103", training=False)
        add_farmer(db, "101", digest=False)
    fresh.restore(bot.back_up())
    assert query(fresh.data, "SELECT id, account, training, digest FROM farmers") == [
        (1, "101", 0, 0),
        (2, "102", 1, 1),
        (3, "103", 0, 1),
    ]
    with fresh.open() as db:
        assert state.get(db, "invite_code") == "closed"


def test_an_erased_row_stays_erased_and_one_lost_by_accident_returns(bot):
    with bot.open() as db:
        for created in (1, 2):
            database.insert(db, "cases", farmer_id=1, chat="101", created=created, last_arrival=0)
    backup = bot.back_up()
    with bot.open() as db:
        erasures.erase(db, "cases", 1)
        db.execute("DELETE FROM cases")
    bot.restore(backup)
    assert query(bot.data, "SELECT id FROM cases") == [(2,)]


def test_a_model_that_was_rolled_back_stays_so(bot):
    registry = bot.settings.registry
    good, _bad = promote(registry, b"good"), promote(registry, b"bad")
    backup = bot.back_up()
    registry.use(good)
    bot.restore(backup)
    assert registry.live_version("photo") == good


def test_staff_stay_as_they_are_now(bot):
    with bot.open() as db:
        removed, demoted = staff.add(db, "Removed", "admin"), staff.add(db, "Demoted", "admin")
    backup = bot.back_up()
    with bot.open() as db:
        database.update(db, "staff", removed, removed=1)
        database.update(db, "staff", demoted, role="expert")
        staff.add(db, "Added", "expert")
        now = staff.active(db)
    bot.restore(backup)
    with bot.open() as db:
        assert staff.active(db) == now and len(now) == 2


def test_a_deleted_field_stays_deleted_and_is_nobodys_current_one(bot):
    with bot.open() as db:
        farmers.update(db, 1, field_id=(field_id := fields.add(db, 1, "North")))
    backup = bot.back_up()
    with bot.open() as db:
        fields.erase(db, field_id)
    bot.restore(backup)
    assert query(bot.data, "SELECT id FROM fields UNION SELECT field_id FROM farmers") == [(None,)]


def test_joined_accounts_stay_joined_so_that_forget_reaches_both(bot):
    with bot.open() as db:
        browser = farmers.add(db, "web", "cookie", "", "en").id
        fields.add(db, browser, "North")
    backup = bot.back_up()
    with bot.open() as db:
        accounts.join(db, browser, 1)
    bot.restore(backup)
    with bot.open() as db:
        farmer = farmers.find(db, "web", "cookie")
        assert (farmer.id, farmer.training, len(fields.of_farmer(db, 1))) == (1, True, 1)
        farmers.erase(db, 1)
    assert query(bot.data, "SELECT account FROM farmers") == [("102",)]


def test_no_broadcast_goes_out_twice(bot):
    with bot.open() as db:
        begun, draft = (broadcasts.add(db, text, None) for text in ("begun", "draft"))
        with database.transaction(db):
            broadcasts.enqueue(db, begun, [1, 2])
    backup = bot.back_up()
    with bot.open() as db, database.transaction(db):
        broadcasts.dequeue(db, 1)
        broadcasts.enqueue(db, draft, [])
    bot.restore(backup)
    assert query(bot.data, "SELECT * FROM broadcast_queue") == [(begun, 2)]
    assert query(bot.data, "SELECT id FROM broadcasts WHERE sent IS NULL") == []
