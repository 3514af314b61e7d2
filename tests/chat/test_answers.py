import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cases.field_checks import inquire
from bot.chat.conversation import TAPS
from bot.chat.messages import Stray, Tap
from bot.chat.turn import Context
from bot.content.advice import ADVICE
from inference.labels import RICE_LABELS
from tests.support.chat import Chatter, buttons, clip_result, photo_result, words


def test_every_label_but_healthy_has_advice():
    assert {*ADVICE.problems, "healthy"} == set(RICE_LABELS)


def test_first_button_confirms(farmer):
    card = farmer.scans(photo_result("brown_spot", "leaf_blast"))
    assert card.title == "Brown spot"
    assert "Very likely (95%)" in card.text and "Keep the field watered." in card.text
    assert farmer.findings() == {"brown_spot": "model"}
    assert "You confirmed this." in farmer.taps(card, 0).text
    assert farmer.findings() == {"brown_spot": "farmer"}


def test_correcting_takes_two_taps_and_can_be_changed(farmer):
    card = farmer.scans(photo_result("brown_spot", "leaf_blast", "tungro"))
    menu = farmer.taps(card, 1)
    assert [x.text for x in buttons(menu)[:2]] == ["Leaf blast", "Tungro"]
    corrected = farmer.taps(menu, 0)
    assert (corrected.title, farmer.findings()) == ("Leaf blast", {"leaf_blast": "farmer"})
    everything = farmer.taps(farmer.taps(corrected, 1), "All labels")
    assert len(buttons(everything)) == 17 + 3
    farmer.taps(everything, "Not rice")
    assert farmer.findings() == {"not_rice": "farmer"}
    farmer.taps(card, 0)
    assert farmer.findings() == {"brown_spot": "farmer"}


def test_a_double_tap_is_stored_once(farmer, context):
    card = farmer.scans(photo_result("hispa"))
    farmer.taps(card, 0)
    farmer.taps(card, 0)
    assert context.db["feedback"].count == 1


@pytest.mark.parametrize("label", [x for x, problem in ADVICE.problems.items() if problem.drastic])
def test_advice_that_is_hard_to_undo_comes_after_its_check(farmer, label):
    problem, text = ADVICE.problems[label], farmer.scans(photo_result(label)).text
    assert text.index(ADVICE.checks[problem.check].question) < text.index(
        f"Only if yes: {problem.drastic}"
    )


def test_healthy_speaks_only_of_this_picture(farmer):
    assert "stem base" in farmer.scans(photo_result("healthy")).text


def test_sheath_blight_names_its_look_alike(farmer):
    assert "sheath rot" in farmer.scans(photo_result("sheath_blight")).text


@pytest.mark.parametrize(
    ("labels", "check", "on_yes", "on_no"),
    [
        (("neck_blast", "stem_borer"), "tug", "stem_borer", "neck_blast"),
        (("leaf_blast", "bacterial_leaf_blight"), "ooze", "bacterial_leaf_blight", "leaf_blast"),
        (("brown_spot", "leaf_blast"), "pointed_ends", "leaf_blast", "brown_spot"),
    ],
)
def test_unsure_gives_no_treatment_but_a_check_that_settles_it(
    farmer, labels, check, on_yes, on_no
):
    card = farmer.scans(photo_result(*labels, verdict="unsure"))
    assert ADVICE.checks[check].question in card.text
    assert not any(step in card.text for x in labels for step in ADVICE.problems[x].now)
    assert farmer.findings() == {}
    for answer, expected in (("Yes", on_yes), ("No", on_no)):
        assert "Your field check points to this." in farmer.taps(card, answer).text
        assert farmer.findings() == {expected: "check"}


@given(st.lists(st.sampled_from(RICE_LABELS), min_size=2, max_size=3, unique=True), st.randoms())
def test_checks_end_and_conclude_only_what_an_answer_pointed_to(candidates, random):
    answers = {}
    while (inquiry := inquire(candidates, answers)).next_check:
        answers[inquiry.next_check] = random.choice(("yes", "no"))
    assert len(answers) <= 4
    if inquiry.conclusion:
        pointed = (getattr(ADVICE.checks[name], answer) for name, answer in answers.items())
        assert inquiry.conclusion in set(candidates) & set(itertools.chain(*pointed))


def test_checks_that_rule_everything_out_can_be_redone(farmer):
    card = farmer.scans(photo_result("false_smut", "tungro", verdict="unsure"))
    ended = farmer.taps(farmer.taps(card, "No"), "No")
    assert "did not settle" in ended.text and farmer.findings() == {}
    assert farmer.taps(ended, "Check again").text == card.text


def test_a_second_photo_joins_its_case(farmer, context):
    card = farmer.scans(photo_result("brown_spot", "leaf_blast", verdict="unsure"))
    farmer.taps(card, "Add another photo")
    answer = farmer.scans(photo_result("brown_spot", "hispa", signature=(0, 1)))
    assert (answer.title, context.db["cases"].count) == ("Brown spot", 1)
    assert "Photos used: 2" in answer.text


def test_an_album_of_different_problems_says_so(farmer):
    card = farmer.scans(photo_result("tungro"), photo_result("hispa"), photo_result("healthy"))
    assert "These photos show different problems." in card.text
    assert farmer.findings() == {"tungro": "model", "hispa": "model"}


def test_each_disease_in_a_clip_is_judged_on_its_own(farmer):
    card = farmer.scans(clip_result("sheath_blight", "brown_spot", "sheath_blight"))
    assert "🟥 Sheath blight: 2" in card.text and "🟦 Brown spot: 1" in card.text
    farmer.taps(card, "👍 Brown spot")
    assert farmer.findings() == {"sheath_blight": "model", "brown_spot": "farmer"}
    remaining = farmer.taps(card, "❌ Sheath blight")
    assert farmer.findings() == {"brown_spot": "farmer"}
    farmer.taps(farmer.taps(farmer.taps(remaining, 1), "All labels"), "Hispa")
    assert farmer.findings() == {"hispa": "farmer"}


def test_correcting_a_clip_replaces_its_main_finding_only(farmer):
    card = farmer.scans(clip_result("sheath_blight", "brown_spot"))
    farmer.taps(farmer.taps(farmer.taps(card, 1), "All labels"), "Stem borer")
    assert farmer.findings() == {"stem_borer": "farmer", "brown_spot": "model"}


@pytest.mark.parametrize(
    ("verdict", "flaw", "phrase"),
    [
        ("not_rice", None, "does not look like rice"),
        ("retake", "dark", "daylight"),
        ("retake", "far", "Go closer"),
    ],
)
def test_a_refusal_names_no_disease(farmer, verdict, flaw, phrase):
    card = farmer.scans(photo_result("tungro", verdict=verdict, flaw=flaw))
    assert phrase in words(card) and "Tungro" not in card.model_dump_json()
    assert farmer.findings() == {}


def test_an_expert_is_offered_only_where_there_is_one(farmer, context):
    alone = Context(
        context.db, context.media, context.settings.model_copy(update={"admins": frozenset()})
    )
    for chatter, offered in ((farmer, True), (Chatter(alone, 102), False)):
        card = chatter.scans(photo_result("hispa"))
        assert any("expert" in x.text for x in buttons(card)) == offered


def test_stray_messages_get_a_line_in_private_and_silence_in_a_group(farmer, context):
    assert "photos and short clips" in farmer.sends(Stray()).text
    assert "photos and short clips" in farmer.says("hello").text
    assert Chatter(context, 101, chat=-5).says("hello") is None


_ARGUMENTS = st.sampled_from(
    ["1", "0", "2", "-1", "9" * 30, "", "hispa", "tug", "yes", "digest", "'", "²"]
)


@given(st.sampled_from(sorted(TAPS)), st.lists(_ARGUMENTS, max_size=3))
def test_forged_buttons_never_touch_or_show_anothers_case(farmer, context, verb, arguments):
    if not farmer.farmer:
        farmer.says("/field Secret")
        farmer.scans(photo_result("hispa"))
    reply = Chatter(context, 666).sends(Tap(":".join([verb, *arguments]), 1))
    assert reply is None or not ("Secret" in reply.model_dump_json() or reply.attachment)
    assert farmer.findings() == {"hispa": "model"}
    assert context.db["feedback"].count == context.db["reviews"].count == 0
