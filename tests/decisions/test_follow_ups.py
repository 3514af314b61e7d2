import pytest

from bot.chat.handlers.follow_ups import ask_those_due
from bot.chat.messages import Tap
from storage import follow_ups, reviews, state
from tests.support.chat import Chatter, buttons, new_context, photo_result
from tests.support.counting import give_total, pass_days, start_count


def after(days, farmer):
    """What the farmer is sent unasked."""
    pass_days(farmer.context.db, days)
    farmer.inbox()
    ask_those_due(farmer.context)
    return farmer.inbox()


def test_it_asks_once_and_a_restart_does_not_repeat_it(farmer, tmp_path):
    farmer.scans(photo_result("hispa"))
    assert after(6, farmer) == []
    farmer.context = new_context(tmp_path)
    (question,) = after(1.1, farmer)
    assert question.title == "Hispa" and "How is it now?" in question.text
    farmer.context.db.close()
    farmer.context = new_context(tmp_path)
    assert after(7, farmer) == []
    farmer.context.db.close()


def test_the_days_run_from_the_last_count(farmer):
    give_total(farmer, start_count(farmer), 10)
    assert after(2, farmer) == []
    card = farmer.sends(Tap("spend:1:brown_planthopper:tillering", "1"))
    give_total(farmer, card, 20)
    assert after(2, farmer) == []
    assert len(after(1.1, farmer)) == 1


def test_worse_offers_the_expert_and_better_does_not(farmer, context):
    farmer.scans(photo_result("hispa"))
    (question,) = after(8, farmer)
    better = farmer.taps(question, "Better")
    assert not any("expert" in x.text for x in buttons(better))
    farmer.taps(farmer.taps(better, "Worse"), "Ask an expert")
    assert reviews.is_asked(context.db, 1) and follow_ups.get(context.db, 1).outcome == "worse"


def test_many_photos_bring_one_question_a_day_and_the_urgent_one_first(farmer):
    for label in ("hispa", "hispa", "tungro", "hispa", "healthy"):
        farmer.scans(photo_result(label))
    asked = [[x.title for x in after(days, farmer)] for days in (8, 0.5, 0.6, 1.1)]
    assert asked == [["Tungro"], [], ["Hispa"], []]


def test_it_asks_about_the_corrected_label(farmer):
    farmer.scans(photo_result("hispa"))
    farmer.sends(Tap("pick:1:leaf_folder", "1"))
    (question,) = after(8, farmer)
    assert question.title == "Leaf folder"
    farmer.sends(Tap("pick:1:thrips", "1"))
    assert farmer.taps(question, "Worse") is None


def test_a_case_from_a_group_is_asked_about_in_private(farmer, context):
    in_group = Chatter(context, 101, chat=-5)
    in_group.scans(photo_result("hispa"))
    assert len(after(8, farmer)) == 1 and in_group.inbox() == []


@pytest.mark.parametrize("where", ["message", "settings"])
def test_it_can_be_turned_off(farmer, where):
    farmer.scans(photo_result("hispa"))
    (question,) = after(8, farmer)
    if where == "message":
        farmer.taps(question, "Stop these messages")
    else:
        farmer.taps(farmer.says("/settings"), "Ask me later")
    farmer.scans(photo_result("tungro"))
    assert after(8, farmer) == []


def test_cases_that_are_long_past_or_from_before_the_upgrade_are_left_alone(farmer, context):
    farmer.scans(photo_result("hispa"))
    assert after(30, farmer) == []
    farmer.scans(photo_result("tungro"))
    state.put(context.db, "follow_ups_after_case", farmer.case.id)
    assert after(8, farmer) == []
