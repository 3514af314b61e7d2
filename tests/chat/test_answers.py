import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.context import Context
from bot.chat.messages import Stray, Tap
from bot.chat.routes import TAPS
from bot.content.loader import content
from inference.labels import RICE_LABELS
from storage import farmers, jobs, personal_data
from tests.support.chat import Chatter, buttons, clip_result, photo_result, words


def test_every_label_of_the_model_but_healthy_has_advice():
    assert {*content().problems, "healthy"} >= set(RICE_LABELS)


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
    groups = farmer.taps(farmer.taps(corrected, 1), "All labels")
    assert farmer.taps(groups, "Not rice").title == "Not rice"
    assert farmer.findings() == {"not_rice": "farmer"}


def test_the_groups_hold_every_problem_and_none_is_a_long_list(farmer):
    groups = farmer.taps(farmer.taps(farmer.scans(photo_result("hispa")), 1), "All labels")
    menus = [groups, *(farmer.taps(groups, x.name) for x in content().groups.values())]
    offered = {x.action.split(":")[2] for y in menus for x in buttons(y) if x.action[:4] == "pick"}
    assert offered == {*content().problems, "healthy", "other", "not_rice"}
    assert max(len(buttons(menu)) for menu in menus) <= 12


def test_a_double_tap_is_stored_once(farmer, context):
    card = farmer.scans(photo_result("hispa"))
    farmer.taps(card, 0)
    farmer.taps(card, 0)
    assert farmer.case.state.revision == 2


@pytest.mark.parametrize(
    "label", [x for x, problem in content().problems.items() if problem.drastic]
)
def test_advice_that_is_hard_to_undo_comes_after_its_check(farmer, label):
    problem, text = content().problems[label], farmer.sends(Tap(f"more:{label}", None)).text
    assert text.index(problem.check) < text.index(f"Only if yes: {problem.drastic}")


def test_healthy_speaks_only_of_this_picture(farmer):
    assert "stem base" in farmer.scans(photo_result("healthy")).text


def test_sheath_blight_names_its_look_alike(farmer):
    assert "sheath rot" in farmer.scans(photo_result("sheath_blight")).text


def test_a_second_photo_joins_its_case(farmer, context):
    card = farmer.scans(photo_result("brown_spot", "leaf_blast", verdict="unsure"))
    farmer.taps(card, "Add another photo")
    answer = farmer.scans(photo_result("brown_spot", "hispa", signature=(0, 1)))
    assert (answer.title, context.db["cases"].count) == ("Brown spot", 1)
    assert "Photos used: 2" in answer.text


def test_an_album_of_different_problems_says_so(farmer):
    card = farmer.scans(
        *(
            photo_result(x, signature=y)
            for x, y in (("tungro", (1, 0)), ("hispa", (0, 1)), ("healthy", (-1, 0)))
        )
    )
    assert "These photos show different problems." in card.text
    assert farmer.findings() == {"tungro": "model", "hispa": "model"}


def test_each_disease_in_a_clip_is_judged_on_its_own(farmer):
    card = farmer.scans(clip_result("sheath_blight", "brown_spot", "sheath_blight"))
    assert "🟥 Sheath blight: 2" in card.text and "🟦 Brown spot: 1" in card.text
    card = farmer.taps(card, "👍 Brown spot")
    assert farmer.findings() == {"sheath_blight": "model", "brown_spot": "farmer"}
    card = farmer.taps(card, "❌ Sheath blight")
    assert farmer.findings() == {"brown_spot": "farmer"}
    assert "Brown spot: 1 ✅" in card.text and "Sheath blight: 2 🚫" in card.text
    assert {"✅ Brown spot", "🚫 Sheath blight"} <= {x.text for x in buttons(card)}
    farmer.taps(card, "👍 Sheath blight")
    assert farmer.findings() == {"brown_spot": "farmer", "sheath_blight": "farmer"}


def test_the_farmer_chooses_which_of_two_diseases_to_change(farmer):
    menu = farmer.taps(farmer.scans(clip_result("sheath_blight", "brown_spot")), 1)
    assert menu.text == "In place of: Sheath blight"
    other = farmer.taps(menu, "Change Brown spot instead")
    assert other.text == "In place of: Brown spot"
    card = farmer.taps(other, "Leaf blast")
    assert farmer.case.state.findings == {"sheath_blight": "model", "leaf_blast": "farmer"}
    farmer.taps(farmer.taps(card, 1), "Neck blast")
    assert farmer.case.state.findings == {"neck_blast": "farmer", "leaf_blast": "farmer"}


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
    botless = context.settings.model_copy(update={"telegram_token": None})
    alone = Context(context.db, context.media, botless)
    for chatter, offered in ((farmer, True), (Chatter(alone, 102), False)):
        card = chatter.scans(photo_result("hispa"))
        assert any("expert" in x.text for x in buttons(card)) == offered


def test_stray_messages_get_a_line_in_private_and_silence_in_a_group(farmer, context):
    assert "photos and short clips" in farmer.sends(Stray()).text
    assert "photos and short clips" in farmer.says("hello").text
    assert Chatter(context, 101, chat=-5).says("hello") is None


_VALID = {
    "label": "hispa",
    "question_id": "tug",
    "option_id": "slides",
    "check": "tug",
    "reply": "yes",
    "switch": "digest",
    "group": "",
}


def _rows(db, farmer_id):
    return farmers.get(db, farmer_id), personal_data.by_table(db, farmer_id)


@pytest.mark.parametrize("verb", sorted(TAPS))
@pytest.mark.parametrize("verdict", ["diagnosis", "unsure"])
def test_a_well_formed_button_never_touches_or_shows_what_is_anothers(
    farmer, context, verb, verdict
):
    """The victim, their field and their case all have the id 1."""
    farmer.says("/field Secret")
    farmer.scans(photo_result("hispa", verdict=verdict))
    before, stranger = _rows(context.db, 1), Chatter(context, 666)
    arguments = [_VALID.get(x.name, "1") for x in TAPS[verb].parameters]
    reply = stranger.sends(Tap(":".join([verb, *arguments]), "1"))
    assert reply is None or not ("Secret" in reply.model_dump_json() or reply.attachment)
    assert _rows(context.db, 1) == before and not jobs.pending(context.db)
    if {"case_id", "field_id", "farmer_id"} & {x.name for x in TAPS[verb].parameters}:
        assert stranger.outcome.refusal and reply is None


@pytest.mark.parametrize("action", ["report:2:1:30", "report:1:0:30"])
def test_a_report_is_never_of_anothers_field_or_scans(farmer, context, action):
    farmer.says("/field Secret")
    assert Chatter(context, 666).sends(Tap(action, "1")) is None


_ARGUMENTS = st.sampled_from(["1", "0", "-1", "9" * 30, "", "hispa", "tug", "'", "²", "1@x", "@"])


@given(st.sampled_from(sorted(TAPS)), st.lists(_ARGUMENTS, max_size=4))
def test_malformed_buttons_get_an_answer_or_a_refusal(farmer, context, verb, arguments):
    farmer.scans(photo_result("hispa"))
    reply = farmer.sends(Tap(":".join([verb, *arguments]), "1"))
    assert reply or farmer.outcome.refusal or jobs.pending(context.db)
