import json
import zipfile

from bot.chat.messages import Tap
from bot.reports.summary import last
from storage import counts, farmers
from tests.support.chat import Chatter
from tests.support.counting import give_total, pass_days, start_count


def count_hoppers(farmer, *totals):
    for total in totals:
        pass_days(farmer.context.db, 3)
        give_total(farmer, start_count(farmer), total)


def test_the_report_shows_a_fields_trend_and_outcomes(farmer):
    farmer.says("/field North")
    count_hoppers(farmer, 20, 70, 160)
    farmer.sends(Tap("went:1:brown_planthopper:worse", "1"))
    text = farmer.says("/report").text
    assert "🔴 Brown planthopper · North: 1 → 3.5 → 8 per hill (Threshold: 5-10 per hill)" in text
    assert "Worse: 1" in text
    assert ": 3.5 → 8 per hill" in farmer.says("/report 5").text


def test_a_recount_of_an_old_case_is_reported(farmer):
    give_total(farmer, start_count(farmer, days_ago=60), 20)
    assert "🟢 Brown planthopper: 1 per hill" in farmer.says("/report").text


def test_a_groups_report_has_only_its_own_counts_and_names_no_field(farmer, context):
    farmer.says("/field Secret")
    count_hoppers(farmer, 400)
    in_group = Chatter(context, 101, chat=-5)
    in_group.taps(in_group.taps(start_count(in_group), "one total"), "50")
    text = in_group.says("/report").text
    assert "Brown planthopper: 2.5 per hill" in text and "Secret" not in text


def test_a_correction_takes_the_count_and_the_outcome_out_of_reports(farmer, context):
    count_hoppers(farmer, 400)
    farmer.sends(Tap("went:1:brown_planthopper:worse", "1"))
    assert len(counts.over_threshold(context.db, last(30))) == 1
    farmer.sends(Tap("pick:1:hispa", "1"))
    text = farmer.says("/report").text
    assert "per hill" not in text and "Worse" not in text
    assert counts.over_threshold(context.db, last(30)) == []


def test_the_overview_has_the_fields_whose_last_count_is_over(farmer, admin, context):
    count_hoppers(farmer, 400, 20)
    count_hoppers(Chatter(context, 102), 20, 400)
    assert "over the threshold:\n• Brown planthopper: 1" in admin.says("/overview").text


def test_counts_and_outcomes_are_exported_and_erased(farmer, context):
    count_hoppers(farmer, 160)
    farmer.sends(Tap("went:1:brown_planthopper:same", "1"))
    with zipfile.ZipFile(context.media.path(farmer.says("/export").attachment.name)) as archive:
        data = json.loads(archive.read("data.json"))
    expected = {"figure": 8, "unit": "per_hill", "threshold": 5, "decision": "ask_adviser"}
    assert expected.items() <= data["counts"][0].items()
    assert data["follow_ups"][0]["outcome"] == "same"
    farmers.erase(context.db, farmer.farmer.id)
    assert context.db["counts"].count == context.db["follow_ups"].count == 0
