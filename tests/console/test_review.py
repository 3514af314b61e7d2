"""The grid, a case's page and the groups of look-alikes."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cases import log, lookalikes
from bot.cases.lookalikes import Photo
from bot.retraining.examples import photo_cases
from storage import farmers
from tests.support.chat import Chatter, clip_result, photo_result, words

LOOKS = {"hispa": (100, 0, 0), "tungro": (0, 100, 0), "brown_spot": (0, 0, 100)}


def unsure(look):
    """The model takes every look for leaf blast."""
    return photo_result("leaf_blast", "healthy", verdict="unsure", signature=LOOKS[look])


def verdicts(context):
    return dict(context.db.execute("SELECT case_id, label FROM findings WHERE basis = 'expert'"))


async def save(officer, page, **fields):
    shown = page.values("shown")
    ticked = {f"group{x}": page.values(f"group{x}")[0] for x in page.values("groups")}
    form = {"shown": shown, "groups": page.values("groups"), "kept": shown} | ticked
    return await officer.post("/groups", **form | fields)


async def test_the_grid_reaches_every_case_and_filters_them(officer, farmer, context):
    farmer.has_field("Home", 24.51, 89.52)
    farmer.scans(photo_result("hispa"), days_ago=40)
    farmer.scans(photo_result("hispa", "tungro", verdict="unsure"))
    other = Chatter(context, 102)
    other.taps(other.scans(photo_result("tungro")), "expert")
    other.scans(clip_result("brown_spot"))
    await officer.judge(4, "rats")
    month_ago = datetime.now(UTC).date() - timedelta(30)
    for query, expected in {
        "": [2, 3, 1],
        "state=all": [4, 3, 2, 1],
        "state=asked": [3],
        "state=undecided": [2],
        "state=reviewed": [4],
        "state=all&label=hispa": [2, 1],
        "state=all&label=brown_spot": [],
        "state=all&area=24.5,89.5": [2, 1],
        f"state=all&until={month_ago}": [1],
        f"state=all&since={month_ago}&farmer={farmer.farmer.id}": [2],
    }.items():
        assert (await officer.get(f"/cases?{query}")).cases == expected, query


async def test_pages_of_the_grid_leave_nothing_out(officer, farmer):
    for _ in range(50):
        farmer.scans(photo_result("hispa"))
    first, second = [await officer.get(f"/cases?state=all&page={page}") for page in (1, 2)]
    assert first.cases + second.cases == list(range(50, 0, -1))
    assert "Next" in first.text and "Next" not in second.text


@pytest.mark.parametrize(
    "path",
    ["/cases?state=x", "/cases?area=nan,1", "/cases?since=0001-01-01", f"/farmers?page={10**20}"],
)
async def test_a_bad_address_gets_a_plain_error(officer, path):
    page = await officer.get(path)
    assert (page.status, "Check" in page.text) == (400, True)


async def test_a_verdict_reaches_the_farmer_names_its_author_and_can_be_undone(
    visitor, officer, farmer, context
):
    farmer.taps(farmer.scans(photo_result("hispa")), "expert")
    await (await visitor("expert", "Karim")).judge(1, "tungro")
    assert "Tungro" in words(farmer.inbox()[-1])
    saved = await officer.judge(1, "rats")
    page = await officer.post(saved.action("undo"), judged=saved.values("judged"))
    assert verdicts(context) == {1: "tungro"}
    assert "Tungro Karim" in page.text and "Rats Nasrin" in page.text
    stale = await officer.post(saved.action("undo"), judged=saved.values("judged"))
    assert "Nothing was undone" in stale.text


async def test_withdrawing_a_verdict_leaves_the_farmer_waiting_again(officer, farmer, context):
    farmer.taps(farmer.scans(photo_result("hispa")), "expert")
    for label in ("tungro", "rats"):
        await officer.judge(1, label)
    page = await officer.get("/cases/1")
    await officer.post(page.action("withdraw"), seen=page.values("seen")[0])
    assert verdicts(context) == {}
    assert (await officer.get("/cases?state=asked")).cases == [1]


async def test_a_verdict_on_an_outdated_page_or_an_unknown_label_saves_nothing(
    visitor, officer, farmer, context
):
    farmer.scans(photo_result("hispa"))
    seen = (await officer.get("/cases/1")).values("seen")[0]
    assert (await officer.post("/cases/1/verdict", seen=seen, label="nonsense")).status == 400
    await (await visitor("expert")).judge(1, "tungro")
    page = await officer.post("/cases/1/verdict", seen=seen, label="rats")
    assert "Nothing was saved" in page.text and verdicts(context) == {1: "tungro"}
    farmers.erase(context.db, farmer.farmer.id)
    assert (await officer.post("/cases/1/verdict", seen=seen, label="rats")).status == 404


async def test_a_case_shows_all_its_photos_and_the_keys_answers(officer, farmer):
    farmer.answers_for(farmer.scans(unsure("hispa"), unsure("tungro")), "zinc_shortage")
    page = await officer.get("/cases/1")
    assert page.source.count('<img src="/admin/media/') == 2
    assert page.source.count("<dd>") == len(farmer.case.state.answers) > 0


async def test_the_sample_is_kept_apart_and_judged_without_the_models_answer(officer, farmer):
    for _ in range(20):
        farmer.scans(photo_result("tungro"))
    assert (await officer.get("/cases?state=sample")).cases == [20]
    assert 20 not in (await officer.get("/cases")).cases
    assert len((await officer.get("/groups")).values("shown")) == 19
    assert "95%" in (await officer.get("/cases/19")).text
    blind = await officer.get("/cases/20")
    assert "95%" not in blind.text and blind.values("label")[0] != "tungro"


async def test_groups_follow_looks_and_learn_their_labels_from_earlier_verdicts(
    officer, farmer, context
):
    truth = dict(enumerate(list(LOOKS) * 6, 1))
    for case_id, look in truth.items():
        farmer.scans(unsure(look))
        if case_id <= 3:
            await officer.judge(case_id, look)
    saved = await save(officer, await officer.get("/groups"))
    assert verdicts(context) == truth and "Labelled 15 photos" in saved.text
    taught = {(x.label, x.trust) for x in photo_cases(context.db, context.media)}
    assert taught == {(look, 1) for look in LOOKS}
    await officer.post(saved.action("undo"), judged=saved.values("judged"))
    assert list(verdicts(context)) == [1, 2, 3]


async def test_a_photo_takes_its_own_label_or_comes_back_under_another(officer, farmer, context):
    for _ in range(4):
        farmer.scans(unsure("hispa"))
    page = await officer.get("/groups")
    first, second, _third, fourth = sorted(page.values("shown"))
    await officer.judge(4, "leaf_blast")
    choices = {"kept": [first, second, fourth], f"photo{second}": "rats"}
    page = await save(officer, page, **choices, group1=["healthy", "leaf_blast"])
    assert verdicts(context) == {1: "leaf_blast", 2: "rats", 4: "leaf_blast"}
    assert "Left out 1" in page.text and page.values("group1")[0] != "leaf_blast"
    assert "No photo is left" in (await save(officer, page, kept=[])).text
    assert log.load(context.db, 3).state.verdict is None


async def test_albums_clips_and_questions_are_never_judged_in_a_group(officer, farmer):
    farmer.scans(unsure("hispa"), unsure("tungro"))
    farmer.scans(clip_result("brown_spot"))
    farmer.taps(farmer.scans(photo_result("hispa")), "expert")
    farmer.scans(photo_result("hispa"))
    await officer.post("/cases/4/talk", text="Which leaves?")
    assert (await officer.get("/groups")).values("shown") == []


async def test_a_group_shows_what_the_key_found_beyond_the_photo(officer, farmer):
    farmer.answers_for(farmer.scans(unsure("hispa")), "zinc_shortage")
    page = await officer.get("/groups")
    assert "by the key" in page.text
    assert page.values(f"photo{page.values('shown')[0]}")[0] == "zinc_shortage"


@given(st.integers(1, 70), st.integers(0, 50), st.integers(0, 9))
def test_a_screen_is_full_and_shows_no_photo_twice(waiting, reviewed, seed):
    rng = np.random.default_rng(seed)
    photos = [
        Photo(n, rng.integers(-1, 2, 3).tolist(), {"a": 1}, "b" if n >= waiting else None)
        for n in range(waiting + reviewed)
    ]
    groups = lookalikes.next_groups(photos[:waiting], photos[waiting:])
    shown = [case_id for group in groups for case_id in group.photos]
    assert len(set(shown)) == len(shown) == min(waiting, lookalikes.SCREENFUL)
    assert max(shown) < waiting


@pytest.mark.parametrize("noise", [b"\x80", b"\0", b"\xed\xa0\x80", b"'\"<%", b"-1"])
async def test_no_bytes_in_an_address_or_a_form_break_a_page(officer, noise):
    sent = "&".join(f"{name}={quote(noise)}" for name in ("name", "label", "judged"))
    for path in ("", "/cases", "/groups", "/farmers"):
        assert (await officer.get(f"{path}?{sent}")).status in (200, 400)
    body = f"token={officer.token}&{sent}&text=".encode() + noise
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for path in ("/people", "/messages", "/groups/undo"):
        assert (await officer.send("POST", path, data=body, headers=form)).status in (200, 400)
