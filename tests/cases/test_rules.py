"""Each is a way in which cards, reports and retraining once disagreed."""

import re
import time

import numpy as np
import pytest
from PIL import Image

from bot.cases import log
from bot.chat import verdicts
from bot.chat.messages import Tap, Upload
from bot.content.language import speaking
from bot.content.names import name_of
from bot.retraining import examples
from inference.labels import RICE_LABELS
from inference.media.drawing import colour_of
from storage import farmers, imports, jobs
from tests.support.chat import Chatter, buttons, clip_result, photo_result, words

UNSURE = photo_result("brown_spot", "leaf_blast", verdict="unsure")


def taught(context):
    return [(x.label, x.trust) for x in examples.photo_cases(context.db, context.media)]


def other_shot(*labels, **more):
    return photo_result(*labels, signature=(0, 1), **more)


def test_a_photo_sent_after_a_verdict_starts_its_own_case(farmer, admin, context):
    card = farmer.taps(farmer.scans(UNSURE), "Ask an expert")
    farmer.taps(card, "Add another photo")
    admin.taps(admin.says("/review"), "Brown spot")
    assert farmer.scans(other_shot("hispa")).title == "Hispa"
    assert taught(context) == [("brown_spot", 1)]


def test_a_verdict_does_not_cover_a_photo_that_was_still_on_its_way(farmer, context):
    farmer.taps(farmer.scans(UNSURE), "Add another photo")
    farmer.sends(Upload("file"))
    verdicts.give_verdict(context, log.load(context.db, 1), "brown_spot", 1)
    card = farmer.gets(jobs.pending(context.db)[0], other_shot("hispa"))
    assert taught(context) == [("brown_spot", 1)]
    assert any("expert" in x.text for x in buttons(card))


def test_an_expert_is_shown_a_photo_that_came_since_their_card(farmer, admin):
    farmer.taps(farmer.scans(UNSURE), "Add another photo")
    review = admin.says("/review")
    farmer.scans(other_shot("tungro", "hispa", verdict="unsure"))
    again = admin.taps(review, 0)
    assert farmer.findings() == {} and len(again.attachment.drawing.sources) == 2


@pytest.mark.parametrize("second", [(1, 0), (99, 4), (0, 1)])
def test_copies_do_not_make_an_unsure_photo_a_diagnosis(farmer, second):
    """This photo scores enough, and is unsure because it may not be rice."""
    held_back = photo_result("brown_spot").model_copy(update={"verdict": "unsure"})
    card = farmer.scans(held_back, held_back.model_copy(update={"signature": second}))
    assert (card.title, farmer.findings()) == ("Not sure", {})


def test_right_after_the_key_confirms(farmer):
    card = farmer.answers_for(farmer.scans(UNSURE), "tungro")
    assert "You confirmed this." in farmer.taps(card, "Right").text


def test_the_overview_and_the_metrics_count_the_same_as_confirmed(farmer, admin):
    farmer.answers_for(farmer.scans(UNSURE), "tungro")
    farmer.answers_for(farmer.says("/describe"), "rats")
    farmer.taps(farmer.scans(photo_result("hispa")), 0)
    farmer.scans(photo_result("hispa"))
    for command in ("/overview", "/metrics"):
        assert "Confirmed by a person: 3\n" in admin.says(command).text


def test_no_import_pushes_a_local_review_out(farmer, admin, context):
    rows = [(f"{number:032}", "hispa", []) for number in range(examples.MOST_CASES)]
    imports.add_batch(context.db, "many", rows)
    farmer.scans(UNSURE)
    admin.taps(admin.says("/review"), "Leaf blast")
    assert taught(context)[0] == ("leaf_blast", 1) and len(taught(context)) == examples.MOST_CASES


def test_a_problem_that_the_model_lacks_teaches_once_enough_are_reviewed(farmer, context):
    for _ in range(examples.FEWEST_FOR_NEW_CLASS):
        assert taught(context) == []
        farmer.scans(UNSURE)
        verdicts.give_verdict(context, farmer.case, "zinc_shortage", 1)
    assert taught(context) == [("zinc_shortage", 1)] * examples.FEWEST_FOR_NEW_CLASS


def test_nothing_private_appears_in_a_group(farmer, context):
    farmer.says("/field Secret")
    farmer.scans(photo_result("tungro"))
    public = Chatter(context, 101, chat=-5)
    shown = [public.scans(photo_result("hispa"))]
    shown += map(public.says, ("/report", "/history", "/report secret", "/report nowhere"))
    assert "Hispa: 1" in shown[1].text and shown[3] == shown[4]
    assert not any(x in y.model_dump_json() for x in ("Secret", "Tungro") for y in shown)
    assert public.sends(Tap("show:1", "1")) is public.sends(Tap("report:1:1:30", "1")) is None


def test_a_verdict_arrives_in_the_group_where_it_was_asked_for(admin, context):
    public = Chatter(context, 101, chat=-5)
    public.taps(public.scans(UNSURE), "Ask an expert")
    farmers.set_reachable(context.db, "telegram", "101", False)
    admin.taps(admin.says("/review"), "Leaf blast")
    assert "An expert says so." in public.inbox()[0].text


@pytest.mark.parametrize("result", [photo_result("hispa", "tungro"), clip_result("hispa")])
def test_the_picture_follows_a_correction_and_the_language(farmer, context, result):
    card = farmer.scans(result)
    assert card.attachment.drawing is None
    farmer.sends(Tap("pick:1:tungro", "1"))
    farmer.says("/language bn")
    picture = farmer.taps(farmer.says("/history"), 0).attachment
    with speaking("bn"):
        assert picture.drawing.text == name_of("tungro")
    corner = np.asarray(Image.open(context.media.path(picture.name)), int)[2, -3]
    assert abs(corner - colour_of("tungro")).max() < 8


def test_an_outdated_card_changes_nothing_and_is_brought_up_to_date(farmer):
    farmer.scans(photo_result("hispa", "tungro"))
    first, second = (farmer.taps(farmer.says("/history"), 0) for _ in range(2))
    farmer.taps(farmer.taps(first, "Wrong"), "Tungro")
    assert farmer.taps(second, "Right").title == "Tungro"
    assert farmer.findings() == {"tungro": "farmer"} and "changed" in farmer.outcome.toast


def test_a_blurred_photo_is_left_out_and_the_farmer_is_told(farmer, admin, context):
    farmer.taps(farmer.scans(UNSURE), "Add another photo")
    card = farmer.scans(other_shot("hispa", verdict="retake", flaw="blurred"))
    assert "Photos left out: 1" in card.text and "too blurred" in card.text
    admin.taps(admin.says("/review"), "Brown spot")
    assert taught(context) == [("brown_spot", 1)]


def test_photos_sent_singly_all_join_while_the_card_says_so(farmer, context):
    farmer.taps(farmer.scans(UNSURE), "Add another photo")
    farmer.scans(other_shot("tungro", verdict="unsure"))
    card = farmer.scans(photo_result("hispa", verdict="unsure", signature=(-1, 0)))
    assert context.db["cases"].count == 1 and "send now join" in card.text
    assert "send now join" not in farmer.taps(card, "No more photos").text
    farmer.scans(UNSURE)
    assert context.db["cases"].count == 2


@pytest.mark.parametrize("ending", ["cancel", "walk on"])
def test_adding_photos_ends(farmer, context, ending):
    request = farmer.taps(farmer.scans(UNSURE), "Add another photo")
    if ending == "cancel":
        farmer.taps(request, "Cancel")
    else:
        farmers.update(context.db, 1, awaiting_since=time.time() - 20 * 60)
    assert farmer.scans(other_shot("hispa")).title == "Hispa"
    assert context.db["cases"].count == 2


def test_an_added_photo_can_be_taken_out_again(farmer, context):
    farmer.taps(farmer.scans(UNSURE), "Add another photo")
    alone = farmer.taps(farmer.scans(other_shot("hispa")), "another plant")
    assert alone.title == "Hispa" and farmer.case.id == 2
    assert log.load(context.db, 1).state.assessment.opinion.scores == UNSURE.scores


def test_a_reports_lines_and_bars_add_up_to_its_total(farmer):
    for label in RICE_LABELS[:11]:
        farmer.scans(photo_result(label))
    farmer.scans(UNSURE)
    farmer.scans(clip_result("hispa", "leaf_blast"))
    farmer.taps(farmer.taps(farmer.scans(UNSURE), "I know"), "Not rice")
    report = farmer.says("/report")
    assert "Scans: 14" in report.text and "Leaf blast (1)" in words(report)
    assert sum(map(int, re.findall(r"^• .*: (\d+)", report.text, re.MULTILINE))) == 14
    bars = report.attachment.drawing.bars
    assert (len(bars), bars[-1].name, sum(x.cases for x in bars)) == (8, "Others", 12)
