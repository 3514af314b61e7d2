"""Photos of a creature, alone and beside photos of the plant."""

import pytest

from bot.retraining import examples
from tests.support.chat import buttons, creature_result, photo_result

LEAF = photo_result("leaf_blast", "brown_spot", verdict="unsure")


@pytest.mark.parametrize("group", ["spider", "planthopper"])
def test_a_creature_does_not_water_down_the_diagnosis_of_a_leaf(farmer, group):
    assert farmer.scans(photo_result("brown_spot"), creature_result(group)).title == "Brown spot"


def test_a_helpful_creature_hides_neither_a_sick_leaf_nor_a_pest(farmer):
    alone = farmer.scans(LEAF)
    assert farmer.scans(creature_result("spider"), LEAF).text == alone.text
    pest = creature_result("planthopper", confidence=0.6, signature=(1, 0))
    assert "planthopper" in farmer.scans(creature_result("spider"), pest).text


def test_a_healthy_leaf_does_not_hide_a_pest(farmer):
    card = farmer.scans(photo_result("healthy"), creature_result("planthopper"))
    assert "planthopper" in card.text and farmer.findings() == {}


def test_a_pest_is_not_offered_the_names_of_leaf_diseases(farmer):
    menu = farmer.taps(farmer.scans(creature_result("planthopper")), "I know what it is")
    assert "planthopper" in buttons(menu)[0].text


def test_the_history_names_the_creature(farmer):
    title = farmer.scans(creature_result("spider")).title
    assert title in buttons(farmer.says("/history"))[0].text


def test_a_creature_teaches_only_alone_and_on_an_experts_word(farmer, admin, context):
    def taught():
        return [x.label for x in examples.photo_cases(context.db, context.media)]

    card = farmer.taps(farmer.scans(creature_result("spider")), "I do see a problem")
    farmer.answers_for(card, "leaf_blast")
    assert farmer.findings() == {"leaf_blast": "check"} and taught() == []
    farmer.taps(farmer.scans(photo_result("brown_spot"), creature_result("moth")), "Right")
    assert taught() == ["brown_spot"]
