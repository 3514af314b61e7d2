"""The overview and its map, the farmers, the model, and the weekly message."""

import re

import cv2
import numpy as np
import pytest

from bot.reports.geography.places import place_name
from bot.reports.geography.view import View
from bot.reports.metrics import metric_report
from inference.models.registry import Role
from tests.support.chat import Chatter, photo_result
from tests.support.counting import give_total, start_count
from tests.support.models import promote

MARKUP = "<img src=x>"


@pytest.fixture
def village(context):
    """Hispa is rising near Rangpur. Tungro is not, and brown spot is one farmer's."""
    people = [Chatter(context, 101 + n, name=f"Rina {n}") for n in range(3)]
    for person in people:
        person.has_field("Home", 25.75, 89.28)
        person.scans(photo_result("tungro"), days_ago=10)
        for label in ("tungro", "hispa"):
            person.scans(photo_result(label))
    for _ in range(4):
        people[0].scans(photo_result("brown_spot"))
    return people


async def test_the_overview_shows_what_rises_where_who_waits_and_who_is_over(officer, village):
    village[1].taps(village[1].scans(photo_result("healthy")), "expert")
    give_total(village[2], start_count(village[2]), 400)
    text = (await officer.get()).text
    assert "In the fields Hispa Rising 3 farmers" in text and text.count("Rising") == 1
    assert "most cases: Rangpur" in text and "Waiting for an answer Rina 1" in text
    assert re.search("Over their threshold Brown planthopper Rina 2 .* per hill", text)


async def test_a_dot_on_the_map_leads_to_its_cases(officer, village):
    address = re.search(r'href="([^"]*hispa&amp;area=\d[^"]*)"', (await officer.get()).source)[1]
    assert (await officer.get(address.replace("&amp;", "&"))).cases == [9, 6, 3]


async def test_only_the_setting_lets_a_page_call_another_site(visitor, officer, village):
    page = await officer.get()
    assert "//" not in page.source + page.headers["Content-Security-Policy"]
    tiled = await visitor("expert", map_tiles="https://tiles.example.org/{z}/{x}/{y}.png")
    page = await tiled.get()
    assert "https://tiles.example.org/11/1531/872.png" in page.source
    assert "data: https://tiles.example.org;" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("longitude", "latitude", "on_land"),
    [
        (89.3, 25.7, True),
        (105.8, 10, True),
        (110.4, -7.5, True),
        (-91.5, 34.5, True),
        (88, 15, False),
    ],
)
def test_the_outlines_tell_land_from_sea(longitude, latitude, on_land):
    view = View.around([(longitude, latitude)], 600)
    land = cv2.fillPoly(np.zeros((600, 600), np.uint8), list(view.lines("land")), 1)
    ((x, y),) = view.pixels([(longitude, latitude)])
    assert land[y, x] == on_land


def test_the_scale_and_the_names_are_true():
    view = View.around(one_degree := [(89.3, 25.2), (89.3, 26.2)], 600)
    kilometres, length = view.ruler()
    assert np.ptp(view.pixels(one_degree)[:, 1]) * kilometres / length == pytest.approx(111, 0.02)
    assert "Rangpur" in [town.text for town in view.towns()]
    assert place_name(25.95, 89.28) == "22 km N of Rangpur"
    assert place_name(0, -140) == "0.0, -140.0"


def test_the_weekly_message_leads_with_the_fields(context, village, tmp_path):
    _title, text = metric_report(context.db, 7, tmp_path / "plots.png")
    assert text.splitlines()[1] == "• Hispa: 3 (before: 0), 🔺 rising, most near Rangpur"


async def test_farmers_are_listed_by_last_contact_with_fields_and_open_cases(officer, village):
    village[1].taps(village[1].scans(photo_result("hispa")), "expert")
    text = (await officer.get("/farmers")).text
    assert re.findall(r"Rina (\d)", text) == ["1", "0", "2"]
    assert "Home · Rangpur just now 4 cases 1 waiting" in text
    assert re.findall(r"Rina (\d)", (await officer.get("/farmers?name=rina 2")).text) == ["2"]


async def test_what_farmers_type_stays_text(officer, context):
    farmer = Chatter(context, 101, name=MARKUP)
    farmer.has_field(MARKUP, 25.75, 89.28)
    farmer.taps(farmer.scans(photo_result("hispa")), "expert")
    for path in ("", "/cases", "/cases/1", "/farmers"):
        page = await officer.get(path)
        assert MARKUP in page.text and MARKUP not in page.source


async def test_the_models_record_comes_from_the_sample_alone(officer, farmer):
    for _ in range(20):
        farmer.scans(photo_result("hispa"))
    for case_id in (1, 2):
        await officer.judge(case_id, "tungro")
    assert "Nobody knows yet" in (await officer.get("/model")).text
    await officer.judge(20, "hispa")
    text = (await officer.get("/model")).text
    assert "right in 1 of 1 (100%) diagnoses" in text and "review 47 more" in text
    assert "Tungro was taken for Hispa 2 times" in text


async def test_a_model_is_rolled_back_with_one_button(officer, context):
    registry = context.settings.registry
    promote(registry, b"learnt")
    (earlier,) = (await officer.get("/model")).values("version")
    await officer.post("/model/use", version=earlier)
    assert registry.live(Role.CLASSIFIER) is None
    assert (await officer.post("/model/use", version="none")).status == 400
