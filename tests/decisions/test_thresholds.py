import pytest

from bot.cases import deciding
from bot.content.loader import ContentError, content
from tests.support.counting import give_total, start_count

OURS = """
[thresholds.brown_planthopper]
levels = [{{ stages = ["{stage}"], measure = "{measure}", level = {level}, source = "Our office" }}]
"""


def test_every_problem_has_a_rule():
    assert content().thresholds.keys() == content().problems.keys()


@pytest.mark.parametrize(
    ("label", "stage", "over", "decision"),
    [
        ("brown_planthopper", "booting", False, "wait"),
        ("brown_planthopper", "booting", True, "ask_adviser"),
        ("leaf_folder", "tillering", True, "without_spray"),
        ("leaf_folder", "booting", True, "ask_adviser"),
        ("neck_blast", "heading", True, "ask_adviser"),
        ("neck_blast", "ripening", True, "spray_cannot_help"),
        ("tungro", "tillering", False, "spray_cannot_help"),
        ("bacterial_leaf_blight", "booting", True, "spray_cannot_help"),
        ("nitrogen_shortage", None, None, "without_spray"),
        ("brown_planthopper", "booting", None, None),
        ("armyworm", "tillering", None, "ask_adviser"),
        ("water_weevil", None, None, "without_spray"),
    ],
)
def test_the_decision_follows_the_problem_and_its_stage(label, stage, over, decision):
    assert deciding.decide(label, stage, over) == decision


def test_acute_blast_is_never_told_to_wait():
    assert deciding.decide("leaf_blast", "booting", False) == "wait"
    assert deciding.decide("leaf_blast", "booting", False, acute=True) == "ask_adviser"
    assert deciding.decide("leaf_blast", "ripening", False, acute=True) == "without_spray"


@pytest.mark.parametrize("label", ["rats", "false_smut", "narrow_brown_spot", "grassy_stunt"])
def test_no_threshold_is_given_where_none_was_confirmed(label):
    assert deciding.rule_for(label).levels == ()


def test_an_operators_threshold_decides_under_their_name(farmer, override):
    override(OURS.format(stage="tillering", measure="at_base", level=2))
    answer = give_total(farmer, start_count(farmer), 40)
    assert "Ask an adviser about treatment today" in answer.title
    assert "Threshold: 2 per hill\nSource: Our office" in answer.text


def test_a_count_starts_afresh_if_its_threshold_is_edited_meanwhile(farmer, override):
    second_hill = farmer.taps(start_count(farmer), 3)
    override(OURS.format(stage="tillering", measure="egg_clumps", level=2))
    assert farmer.taps(farmer.taps(second_hill, 3), "Making new").title == "Place 1 of 4"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (OURS.format(stage="flowering", measure="at_base", level=2), "`flowering` is not one of"),
        (OURS.format(stage="booting", measure="nets", level=2), "`nets` is not one of"),
        (OURS.format(stage="booting", measure="at_base", level=0), "greater than 0"),
        (OURS.format(stage='booting", "booting', measure="at_base", level=1), "only one"),
        ("[thresholds.locusts]", "`locusts` is not one of"),
        ('[measures.x]\nunit = "percent"\ntext = "Count."', "out_of"),
    ],
)
def test_a_faulty_threshold_is_refused_by_file_and_entry(override, text, fault):
    with pytest.raises(ContentError, match=rf"ours.toml: (thresholds|measures)\.\w+.*{fault}"):
        override(text)
