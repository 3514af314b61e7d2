from hypothesis import given
from hypothesis import strategies as st

from inference.pipelines.album import combined
from tests.support.chat import photo_result


def unsure(*labels, signature=(1, 0)):
    return photo_result(*labels, verdict="unsure", signature=signature)


@given(st.integers(2, 10))
def test_repeats_of_one_shot_add_no_confidence(count):
    photo = unsure("brown_spot", "leaf_blast", "hispa")
    opinion = combined([photo] * count)
    assert opinion.verdict == "unsure" and opinion.confidence <= photo.confidence


def test_different_shots_that_agree_add_up():
    photos = [unsure("brown_spot", "leaf_blast"), unsure("brown_spot", "hispa", signature=(0, 1))]
    assert (combined(photos).verdict, combined(photos).label) == ("diagnosis", "brown_spot")


def test_shots_that_disagree_stay_unsure():
    photos = [
        unsure("brown_spot", "leaf_blast"),
        unsure("leaf_blast", "brown_spot", signature=(0, 1)),
    ]
    assert combined(photos).verdict == "unsure"


def test_a_clean_leaf_does_not_outvote_a_sick_one():
    assert combined([photo_result("healthy")] * 4 + [photo_result("tungro")]).label == "tungro"


def test_unusable_photos_are_set_aside():
    blurred = photo_result("hispa", verdict="retake", flaw="blurred")
    assert combined([blurred, photo_result("tungro")]).label == "tungro"
    assert combined([blurred, blurred]).flaw == "blurred"
