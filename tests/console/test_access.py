"""Who gets into the console, and who does not."""

import io
import re
from contextlib import closing

import pytest

from bot.channels.console.app import ROUTES
from bot.chat import team
from bot.config.settings import Settings
from bot.server.restoring import finish_restore
from storage import backups, scans, sign_ins, staff, state
from storage.database import connect
from tests.support.chat import ADMIN, Chatter, photo_result

ADMINS_PARTS = ("people", "model", "imports", "export", "messages", "outbreaks")


def link_for(context, name="Nasrin", role=None):
    return team.sign_in_link(context.db, context.settings, team.enrol(context.db, name, role))


@pytest.fixture
def addresses(context, farmer):
    """Every route, with its parameters filled in from a real case."""
    farmer.scans(photo_result("hispa"))
    given = {"id": "1", "upload": "0" * 32, "name": scans.of_case(context.db, 1)[0].stem + ".jpg"}
    return [(x, re.sub(r"\{(\w+):.*\}", lambda m: given[m[1]], x.path)) for x in ROUTES]


async def test_a_farmer_a_stranger_and_a_removed_expert_get_nothing(
    visitor, officer, addresses, context
):
    stranger, on_page, removed = await visitor(), await visitor(), await visitor("expert")
    on_page.http.cookie_jar.update_cookies({"paddyscan": "a-farmer", "paddyscan_staff": "a-farmer"})
    assert (await removed.get("/cases/1")).status == 200
    await officer.post("/people/remove", name="Expert")
    before, refusal = list(context.db.conn.iterdump()), (await stranger.get()).source
    for person in (stranger, on_page, removed):
        for route, path in addresses:
            page = await (person.get if route.method == "GET" else person.post)(path)
            assert (page.status, page.source) == (401, refusal), path
    assert list(context.db.conn.iterdump()) == before


async def test_an_expert_reviews_but_manages_nothing(visitor, addresses):
    expert = await visitor("expert")
    for route, path in addresses:
        if path.strip("/").partition("/")[0] in ADMINS_PARTS:
            page = await (expert.get if route.method == "GET" else expert.post)(path)
            assert (page.status, "Only an admin" in page.text) == (403, True), path
        elif route.method == "GET":
            page = await expert.get(path)
            assert (page.status, page.headers["Cache-Control"]) == (200, "no-store"), path


async def test_no_form_is_taken_without_this_sessions_token(visitor, officer, addresses):
    for officer.token in ("", "é", (await visitor("admin", "Other")).token):
        for path in (path for route, path in addresses if route.method == "POST"):
            assert (await officer.post(path)).status == 403, path
    assert (await officer.send("POST", "/imports", data={"file": io.BytesIO(b"zip")})).status == 403


async def test_a_link_survives_a_preview_and_works_once(visitor, context):
    link, first, second = link_for(context), await visitor(), await visitor()
    for method in ("HEAD", "GET", "GET"):
        offer = await first.send(method, link[link.index("/admin") :])
    assert (offer.source.count("<form"), offer.source.count("<button")) == (1, 1)
    assert (await first.get()).status == 401
    assert "Nasrin" in (await first.sign_in(link)).text
    assert (await second.sign_in(link)).status == 403
    assert link[-48:] not in "".join(context.db.conn.iterdump())


async def test_a_link_is_no_session_and_both_run_out(visitor, officer, context):
    link, late = link_for(context), await visitor()
    late.http.cookie_jar.update_cookies({"paddyscan_staff": link[-48:]})
    assert (await late.get()).status == 401
    for seconds, signed_in in ((86400, 200), (29 * 86400, 401)):
        context.db.execute("UPDATE sign_ins SET expires = expires - ?", [seconds])
        assert (await late.sign_in(link)).status == 403
        assert (await officer.get()).status == signed_in


async def test_signing_out_ends_the_session_on_the_server(officer, context):
    assert (await officer.post("/sign-out")).status == 401
    assert context.db.table("sign_ins").count == 0


async def test_an_admin_invites_and_promotes_but_cannot_lock_themselves_out(visitor, officer):
    page = await officer.post("/people", name="<i>Karim</i>", role="expert")
    assert "<i>" not in page.source
    await (karim := await visitor()).sign_in(re.search(r'value="(http[^"]+)"', page.source)[1])
    assert (await karim.get("/people")).status == 403
    await officer.post("/people", name="<i>karim</i>", role="admin")
    assert (await karim.get("/people")).status == 200
    for refused, reason in (
        (await officer.post("/people/remove", name="Nasrin"), "another admin"),
        (await officer.post("/people", name="Nasrin", role="expert"), "another admin"),
        (await officer.post("/people/remove", name="Telegram account 9"), "PADDYSCAN_ADMINS"),
        (await officer.post("/people", name="Twin", telegram=ADMIN), "already in use"),
        (await officer.post("/people", name=" "), "A name has"),
    ):
        assert (refused.status, reason in refused.text) == (400, True)
    assert "Twin" not in (await officer.get("/people")).text


async def test_telegram_gives_staff_a_link_in_private_until_the_settings_drop_them(
    visitor, context, admin, farmer
):
    for refused in (farmer, Chatter(context, ADMIN, chat=-5)):
        assert "/admin" not in refused.says("/console").text
    officer = await visitor()
    assert (await officer.sign_in(admin.says("/console").text.split()[-1])).status == 200
    staff.follow_settings(context.db, [])
    staff.follow_settings(context.db, [ADMIN])
    assert (await officer.get()).status == 401


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({}, "http://127.0.0.1:4321/admin/"),
        ({"host": "0.0.0.0", "port": 81}, "http://localhost:81/admin/"),
        ({"public_url": "https://rice.example.org", "port": 81}, "https://rice.example.org/admin/"),
    ],
)
def test_a_link_leads_to_where_the_server_is(context, settings, start):
    state.put(context.db, team.LISTENING_PORT, 4321)
    member = team.enrol(context.db, "Nasrin", None)
    assert team.sign_in_link(context.db, Settings(**settings), member).startswith(start)


def test_a_restore_brings_back_no_removed_expert_lost_role_or_used_link(tmp_path):
    settings = Settings(data=tmp_path / "data")
    with closing(connect(settings.database)) as db:
        link = sign_ins.issue(db, "link", team.enrol(db, "Nasrin", "admin").id)
        team.enrol(db, "Karim", "expert", 55)
        with (backup := tmp_path / "backup.zip").open("wb") as file:
            backups.write(settings.data, file)
        sign_ins.redeem(db, link)
        team.dismiss(db, "Karim")
        team.enrol(db, "Nasrin", "expert")
        team.enrol(db, "Shapla", "admin", 55)
    backups.stage(settings.data, backup)
    finish_restore(settings)
    with closing(connect(settings.database)) as db:
        people = [(x.name, x.role, x.telegram) for x in staff.active(db)]
        assert people == [("Nasrin", "expert", None), ("Shapla", "admin", "55")]
        assert sign_ins.redeem(db, link) is None


def test_the_command_adds_lists_and_removes(paddyscan, tmp_path):
    assert "/admin/" in paddyscan("admin", "add", "Karim", "--role", "expert", data=tmp_path).stdout
    assert paddyscan("admin", "list", data=tmp_path).stdout.split() == ["expert", "Karim"]
    paddyscan("admin", "remove", "karim", data=tmp_path)
    assert "Nobody is" in paddyscan("admin", "remove", "Karim", data=tmp_path, expect=2).stderr
