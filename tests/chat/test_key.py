import pytest

from bot.chat.messages import Tap
from bot.content.loader import content
from bot.retraining import examples
from inference.result import Opinion
from tests.support.chat import buttons, clip_result, creature_result, photo_result

UNSURE = photo_result("bacterial_leaf_blight", "leaf_blast", verdict="unsure")


def test_an_unsure_photo_gets_a_question_and_no_treatment(farmer):
    card = farmer.scans(UNSURE)
    assert "• Bacterial leaf blight" in card.text and farmer.findings() == {}
    assert content().questions[farmer.case.state.key.question].text in card.text
    assert not any(step in card.text for step in content().problems["leaf_blast"].now)
    assert {"I can't tell", "🧑‍🌾 Ask an expert"} <= {x.text for x in buttons(card)}


def test_the_key_names_what_the_model_lacks_and_says_why(farmer):
    card = farmer.answers_for(farmer.scans(UNSURE), "potassium_shortage")
    assert farmer.findings() == {"potassium_shortage": "check"} and "Because " in card.text
    assert card.attachment.drawing.text == card.title


def test_back_undoes_each_answer_and_the_conclusion(farmer):
    first = farmer.scans(UNSURE)
    card = farmer.answers_for(first, "tungro")
    for _ in farmer.case.state.answers:
        card = farmer.taps(card, "Back")
    assert (card.text, farmer.findings()) == (first.text, {})


def test_a_farmer_who_can_tell_nothing_gets_no_name_but_an_expert(farmer):
    card = farmer.scans(UNSURE)
    while farmer.case.state.key.question:
        card = farmer.taps(card, "I can't tell")
    assert "did not settle" in card.text and farmer.findings() == {}
    assert any("expert" in x.text for x in buttons(card))


def test_it_starts_without_a_photo(farmer, context):
    farmer.says("/describe")
    card = farmer.answers_for(farmer.taps(farmer.says("/start"), "Describe"), "apple_snail")
    assert farmer.findings() == {"apple_snail": "check"} and card.attachment is None
    assert "Scans: 1" in farmer.says("/report").text


@pytest.mark.parametrize(
    ("label", "path"), [("hispa", ["Wrong", "Help me"]), ("healthy", ["I do see"])]
)
def test_it_starts_from_a_card_that_the_farmer_doubts(farmer, label, path):
    card = farmer.scans(photo_result(label))
    for step in path:
        card = farmer.taps(card, step)
    assert farmer.findings() == {} and label not in farmer.case.state.key.candidates
    farmer.taps(card, "Back")
    assert farmer.findings() == {label: "model"}


@pytest.mark.parametrize(
    ("label", "truth"),
    [
        ("bacterial_leaf_blight", "potassium_shortage"),
        ("brown_spot", "zinc_shortage"),
        ("sheath_blight", "sheath_rot"),
        ("sheath_blight", "sheath_blight"),
    ],
)
def test_one_question_can_overturn_a_diagnosis(farmer, label, truth):
    screen = farmer.taps(farmer.scans(photo_result(label)), "One check")
    question = farmer.case.state.second_question
    option = content().questions[question].options[content().usual_answer(truth, question)]
    farmer.answers_for(farmer.taps(screen, option.text), truth)
    assert list(farmer.findings()) == [truth]


def test_acute_blast_is_more_urgent(farmer):
    assert "Act today" not in farmer.scans(photo_result("leaf_blast")).text
    ((question, option), *_) = content().problems["leaf_blast"].acute.items()
    assert "Act today" in farmer.sends(Tap(f"answer:1:{question}:{option}", "1")).text


def test_a_week_old_crop_is_not_told_that_it_has_neck_blast(farmer):
    farmer.says("/field A")
    farmer.sends(Tap("planted:1:1", "1"))
    card = farmer.scans(photo_result("neck_blast", "stem_borer"))
    assert "Neck blast" not in card.model_dump_json() and farmer.findings() == {}


def test_only_a_conclusion_that_the_answers_made_teaches(farmer, context):
    farmer.scans(photo_result("brown_spot"))
    farmer.sends(Tap(f"answer:1:{farmer.case.state.second_question}:unknown", "1"))
    assert farmer.findings() == {"brown_spot": "model"}
    farmer.answers_for(farmer.scans(UNSURE), "tungro")
    taught = examples.photo_cases(context.db, context.media)
    assert [(x.label, x.trust) for x in taught] == [("tungro", 0.3)]


def test_a_helpful_creature_is_to_be_left_and_a_pest_leads_the_key(farmer):
    assert "leave it" in farmer.scans(creature_result("spider")).text
    assert farmer.findings() == {}
    card = farmer.scans(creature_result("planthopper"))
    assert "planthopper" in card.text
    farmer.answers_for(card, "green_leafhopper")
    assert farmer.findings() == {"green_leafhopper": "check"}


def test_an_unsure_clip_goes_to_the_key(farmer):
    card = farmer.scans(clip_result("hispa").model_copy(update=dict(Opinion(**dict(UNSURE)))))
    assert card.attachment.kind == "clip"
    farmer.answers_for(card, "leaf_folder")
    assert farmer.findings() == {"leaf_folder": "check"}


def test_marks_are_offered_only_for_labels_that_have_boxes(farmer):
    for label, offered in (("brown_spot", True), ("false_smut", False)):
        card = farmer.scans(photo_result(label))
        assert any("Show marks" in x.text for x in buttons(card)) == offered


def test_a_described_case_is_corrected_to_the_keys_next_best_first(farmer):
    card = farmer.answers_for(farmer.says("/describe"), "white_backed_planthopper")
    assert buttons(farmer.taps(card, "Wrong"))[0].text == "Brown planthopper"


def test_back_does_not_restore_a_choice_about_a_photo_that_was_split_off(farmer):
    farmer.taps(farmer.says("/describe"), "Add a photo")
    card = farmer.taps(farmer.scans(photo_result("hispa")), "Right")
    card = farmer.taps(farmer.taps(card, "Change"), "Help me find out")
    farmer.taps(card, "another plant")
    assert farmer.sends(Tap("undo:1", None)).title == "Describe the problem"
