from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.telegram.rendering import utf16_length
from bot.chat.messages import Tap
from bot.content.language import LANGUAGES
from bot.content.loader import content
from storage import counts, fields
from tests.support.chat import Chatter, buttons, photo_result, words
from tests.support.counting import SPEND, give_total, pass_days, start_count, tap_number


def last_count(farmer):
    return counts.latest(farmer.context.db, farmer.case.id, farmer.case.state.main_label)


def test_twenty_hills_lead_to_a_decision_that_names_its_source(farmer):
    card = start_count(farmer)
    for hill, hoppers in enumerate([10, 5] * 10, 1):
        assert card.title == f"Hill {hill} of 20"
        card = tap_number(farmer, card, hoppers)
    assert "Ask an adviser about treatment today" in card.title
    assert "Your count, 7.5 per hill, is at or over" in card.text
    assert "Threshold: 5-10 per hill\nSource: Kerala Agricultural University" in card.text


@pytest.mark.parametrize(
    ("stage", "total", "title"),
    [
        ("Making new shoots", 99, "No need to spend"),
        ("Making new shoots", 100, "Ask an adviser"),
        ("Stems swelling", 299, "No need to spend"),
        ("Stems swelling", 300, "Ask an adviser"),
    ],
)
def test_the_threshold_is_the_stages_own(farmer, stage, total, title):
    answer = give_total(farmer, start_count(farmer, stage=stage), total)
    assert title in answer.title and "Look again in 3 days." in answer.text


def test_a_percentage_is_of_the_stems_in_a_hill(farmer):
    card = start_count(farmer, "stem_borer")
    assert card.title == "How many stems does a usual hill have?"
    totals = farmer.taps(tap_number(farmer, card, 15), "one total")
    assert "Your count, 10%, is at or over" in tap_number(farmer, totals, 30).text


def test_leaf_surface_is_averaged_and_cannot_pass_100(farmer):
    card = start_count(farmer, "leaf_blast")
    assert farmer.says("101").text == "Send one whole number from 0 to 100."
    assert "4% of the leaf surface, is under" in give_total(farmer, card, "4%").text


@pytest.mark.parametrize("typed", ["12", "१२", "১২", "１２", "๑๒", " 12 hoppers.", "about 12"])
def test_digits_of_any_script_are_read(farmer, typed):
    start_count(farmer)
    assert farmer.says(typed).title == "Hill 2 of 20"
    assert last_count(farmer).samples == (12,)


@pytest.mark.parametrize("typed", ["-3", "2.5", ".5", "1,5", "3 or 4", "many", "²", "9" * 5000])
def test_what_is_not_one_whole_number_is_asked_again(farmer, typed):
    start_count(farmer)
    assert "one whole number" in farmer.says(typed).text
    farmer.says("4")
    assert last_count(farmer).samples == (4,)


def test_a_double_tap_or_an_old_card_counts_once(farmer):
    first = start_count(farmer)
    second = tap_number(farmer, first, 7)
    assert tap_number(farmer, first, 7).title == "Hill 2 of 20"
    third = tap_number(farmer, second, 3)
    farmer.taps(third, "Back")
    farmer.taps(third, "Back")
    tap_number(farmer, second, 50)
    assert last_count(farmer).samples == (7,)


@given(st.lists(st.sampled_from([0, 2, 30, "Back"]), max_size=25))
def test_the_samples_are_the_taps_less_those_taken_back(context, taps):
    farmer = Chatter(context, 200 + context.db["farmers"].count)
    card, kept = start_count(farmer, "stem_borer", "Stems swelling"), []
    for tap in taps:
        if tap == "Back" and kept:
            card, kept = farmer.taps(card, "Back"), kept[:-1]
        elif tap != "Back" and len(kept) < 4:
            card, kept = tap_number(farmer, card, tap), [*kept, tap]
    count = last_count(farmer)
    assert list(count.samples) == kept
    assert count.figure == (sum(kept) / 4 if len(kept) == 4 else None)


def test_the_stage_comes_from_the_planting_date_and_can_be_changed(farmer, context):
    farmer.says("/field North")
    fields.update(context.db, 1, planted=str(date.today() - timedelta(60)))  # noqa: DTZ011
    card = farmer.taps(farmer.scans(photo_result("brown_planthopper")), SPEND)
    assert card.title == "Hill 1 of 20" and "Stems swelling" in card.text
    card = farmer.taps(farmer.taps(card, "another stage"), "Heads out")
    assert "Threshold: 25-30 per hill" in give_total(farmer, card, 0).text


def test_the_stage_that_the_key_was_told_is_used_for_a_week(farmer, context):
    farmer.says("/describe")
    farmer.sends(Tap("answer:1:stage:tillering", "1"))
    card = farmer.sends(Tap("pick:1:hispa", "1"))
    assert farmer.taps(card, SPEND).title == "Hill 1 of 20"
    pass_days(context.db, 8)
    assert "How far has the crop grown?" in farmer.taps(card, SPEND).text


def test_where_a_count_cannot_matter_the_answer_comes_at_once(farmer):
    answer = farmer.taps(farmer.scans(photo_result("false_smut")), SPEND)
    assert "A spray cannot help" in answer.title and "I know of no threshold" in answer.text
    answer = start_count(farmer, "tungro")
    assert "A spray cannot help" in answer.title
    answer = give_total(farmer, farmer.taps(answer, "Count how bad"), 8)
    assert "A spray cannot help" in answer.title and "Show an adviser today." in answer.text


def test_a_stage_without_a_threshold_borrows_none(farmer):
    answer = start_count(farmer, "hispa", "Stems swelling")
    assert "I know of no threshold" in answer.text and "ask an adviser whether" in answer.text
    assert not any("Count" in x.text for x in buttons(answer))


def test_a_correction_ends_the_count_of_the_old_label(farmer):
    card = tap_number(farmer, start_count(farmer), 50)
    corrected = farmer.sends(Tap("pick:1:hispa", "1"))
    assert tap_number(farmer, card, 50) is None and farmer.outcome.refusal
    assert farmer.taps(farmer.taps(corrected, SPEND), "Making new").title == "Hill 1 of 20"


def test_a_stranger_cannot_add_to_a_count(farmer, context):
    card, stranger = start_count(farmer), Chatter(context, 666)
    for index in range(len(buttons(card))):
        assert stranger.taps(card, index) is None
    assert last_count(farmer).revision == 0


def test_talk_in_a_group_is_not_taken_for_a_count(context):
    farmer = Chatter(context, 101, chat=-5)
    card = start_count(farmer)
    farmer.says("see you at 5")
    assert "type" not in card.text and last_count(farmer).samples == ()


def test_the_offer_is_never_the_first_or_second_button(farmer, admin):
    card = farmer.scans(photo_result("hispa"))
    assert [SPEND in x.text for x in buttons(card)].index(True) > 1
    farmer.taps(card, "Ask an expert")
    admin.taps(admin.says("/review"), 0)
    reviewed = farmer.sends(Tap("back:1", "1"))
    assert "An expert says so." in reviewed.text
    assert [SPEND in x.text for x in buttons(reviewed)].index(True) > 0
    assert SPEND not in str(farmer.scans(photo_result("healthy")).buttons)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_card_fits_a_caption(context, language):
    farmer = Chatter(context, 101, language=language)
    farmer.says("/describe")
    for label, rule in content().thresholds.items():
        cards = [farmer.sends(Tap(f"pick:1:{label}", "1"))]
        for stage in {x.stages[-1] for x in rule.levels} | {"nursery"}:
            cards.append(farmer.sends(Tap(f"spend:1:{label}:{stage}", "1")))
            if rule.threshold_for(stage):
                cards.append(farmer.sends(Tap(f"count:1:{label}:{stage}", "1")))
                if (count := last_count(farmer)).unit == "percent":
                    cards.append(farmer.says("10"))
                cards += [farmer.sends(Tap(f"total:{count.id}", "1")), farmer.taps(cards[-1], 0)]
                cards += [farmer.sends(Tap(f"uncount:{count.id}", "1"))]
                cards += [farmer.sends(Tap(f"totalled:{count.id}:99", "1"))]
        for card in cards:
            assert utf16_length(words(card)) <= 1024, label
            assert all(len(button.action.encode()) <= 64 - 12 for button in buttons(card))


def test_words_about_a_new_photo_are_no_number_of_an_open_count(farmer, context):
    start_count(farmer)
    farmer.scans(photo_result("hispa"))
    assert "I kept this" in farmer.says("It began 3 days ago").text
    assert counts.get(context.db, 1).samples == ()


def test_a_count_whose_case_was_corrected_no_longer_takes_what_is_typed(farmer):
    start_count(farmer)
    farmer.sends(Tap("pick:1:tungro", None))
    assert "I kept this" in farmer.says("5 plants are yellow").text
