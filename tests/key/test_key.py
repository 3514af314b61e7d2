"""The key's rules, whatever a farmer answers."""

import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cases.key import Evidence, consult, fits_stage, from_yes_no, second_question
from bot.cases.key.asking import MOST_QUESTIONS
from bot.cases.key.simulation import converse, simulated_farmer
from bot.content.loader import content
from inference.labels import RICE_LABELS

KEY = content()


def photo(label, confidence=0.5, **more):
    scores = dict.fromkeys(RICE_LABELS, (1 - confidence) / 16) | {label: confidence}
    return Evidence(scores, confidence, **more)


def diagnosed(label, **more):
    return photo(label, 0.92, diagnosed=True, **more)


def truthful(truth, evidence, second=False):
    return converse(truth, evidence, lambda question: KEY.usual_answer(truth, question), second)


def choosing(data, allowed=lambda question, option: True):
    return lambda question: data.draw(
        st.sampled_from([x for x in KEY.questions[question].options if allowed(question, x)])
    )


unsure = st.just(Evidence()) | st.builds(
    photo,
    st.sampled_from(RICE_LABELS),
    st.floats(0.1, 1),
    days_since_planting=st.none() | st.integers(-5, 400),
    creature=st.none() | st.tuples(st.sampled_from([*KEY.creatures, "crab"]), st.floats(0, 1)),
    rejected=st.frozensets(st.sampled_from(RICE_LABELS), max_size=2),
)


@given(unsure, st.data())
def test_it_always_ends_and_concludes_only_on_a_sign(evidence, data):
    asked, farmer = [], choosing(data)
    held = converse("", evidence, lambda question: asked.append(question) or farmer(question))
    assert len(set(asked)) == len(asked) <= MOST_QUESTIONS
    assert not evidence.rejected & set(held.end.candidates)
    if label := held.end.conclusion:
        assert KEY.signs_of(label) & held.answers.items()
        assert fits_stage(label, evidence.days_since_planting)
        assert set(held.end.reasons) <= held.answers.items()


@given(unsure, st.data())
def test_it_never_concludes_by_elimination(evidence, data):
    signs = set().union(*map(KEY.signs_of, KEY.table()))
    farmer = choosing(data, lambda *answer: answer not in signs)
    assert converse("", evidence, farmer).end.conclusion is None


def test_ruling_out_the_only_rival_is_not_enough():
    evidence = Evidence({"leaf_blast": 0.7, "neck_blast": 0.3}, 0.99)
    state = consult(evidence, {"neck": "none", "part": "leaves"})
    assert (state.candidates, state.conclusion) == (["leaf_blast"], None)


@given(st.floats(0.6, 1), st.booleans(), st.data())
def test_obvious_blast_never_ends_healthy(confidence, sure, data):
    evidence = photo("leaf_blast", confidence, diagnosed=sure)
    farmer = choosing(data, lambda x, y: y in ("unknown", KEY.usual_answer("healthy", x)))
    assert converse("", evidence, farmer, second=True).end.conclusion != "healthy"
    assert consult(evidence, {"part": "none", "pattern": "none"}).conclusion != "healthy"


def test_two_signs_of_blast_outweigh_a_healthy_photo_and_a_fine_looking_field():
    fine = {"part": "none", "pattern": "none"}
    assert consult(photo("healthy", 0.79), fine).conclusion == "healthy"
    spotted = fine | {"spot_shape": "eye", "spot_colour": "grey_middle"}
    assert consult(photo("healthy", 0.79), spotted).conclusion != "healthy"


def test_a_healthy_score_that_the_model_would_not_stand_by_is_not_leant_on():
    yellowed = photo("healthy", 0.95)
    assert consult(yellowed, {"part": "none"}).conclusion is None
    assert truthful("nitrogen_shortage", yellowed).right and truthful("healthy", yellowed).right


@given(st.floats(0.05, 0.95), st.sampled_from(["cloudy", "clear"]))
def test_ooze_never_separates_streak_from_blight(share, option):
    blight, streak = "bacterial_leaf_blight", "bacterial_leaf_streak"
    assert KEY.table()[blight]["ooze"] == KEY.table()[streak]["ooze"]
    evidence = Evidence({blight: share, streak: 1 - share}, max(share, 1 - share))
    assert consult(evidence, {}).question != "ooze"
    assert consult(evidence, {"ooze": option}).conclusion is None


@pytest.mark.parametrize("truth", KEY.table())
def test_true_answers_never_end_wrong_after_a_photo_of_a_look_alike(truth):
    problem = KEY.problems.get(truth)
    for label in problem.looks_like if problem and problem.looks_like else ["hispa", truth]:
        assert not truthful(truth, photo(label, 0.75)).wrong


def test_every_problem_can_be_reached_by_its_creature_or_with_no_photo():
    by_creature = {"green_leafhopper": Evidence(creature=("leafhopper", 0.8))}
    assert not [x for x in KEY.table() if not truthful(x, by_creature.get(x, Evidence())).right]


def test_a_slip_is_seldom_fatal():
    rng = random.Random(0)
    held = [
        converse(x, photo(rng.choice([x, *RICE_LABELS[:2]])), simulated_farmer(x, 0.15, rng))
        for x in RICE_LABELS * 6
    ]
    assert fmean(x.right for x in held) > 0.75 and fmean(x.wrong for x in held) < 0.1


def test_a_sign_that_look_alikes_share_does_not_settle_between_them():
    evidence = Evidence({"hispa": 0.93, "leaf_folder": 0.07}, 0.99)
    assert consult(evidence, {"leaf_eaten": "scraped"}).conclusion is None
    assert truthful("leaf_folder", evidence).right


@pytest.mark.parametrize(
    ("label", "look_alike"),
    [
        ("bacterial_leaf_blight", "potassium_shortage"),
        ("brown_spot", "zinc_shortage"),
        ("sheath_blight", "sheath_rot"),
        ("brown_spot", "iron_toxicity"),
        ("hispa", "water_weevil"),
        ("tungro", "nitrogen_shortage"),
    ],
)
def test_the_second_question_overturns_a_diagnosis_or_leaves_it(label, look_alike):
    evidence = diagnosed(label)
    assert consult(evidence, {}).conclusion == label
    question = second_question(label, evidence)
    for option in ("unknown", KEY.usual_answer(label, question)):
        assert consult(evidence, {question: option}).conclusion == label
    assert truthful(look_alike, evidence, second=True).right


def test_no_second_question_is_offered_where_nothing_looks_alike():
    assert second_question("healthy", diagnosed("healthy")) is None
    assert second_question("bacterial_leaf_streak", diagnosed("bacterial_leaf_streak")) is None


def test_dark_wet_spots_make_blast_acute():
    evidence = diagnosed("leaf_blast")
    question = second_question("leaf_blast", evidence)
    acute, chronic = (consult(evidence, {question: x}) for x in ("dark_wet", "grey_middle"))
    assert (acute.conclusion, acute.acute) == ("leaf_blast", True)
    assert (chronic.conclusion, chronic.acute) == ("leaf_blast", False)


def test_a_week_old_crop_is_not_told_that_it_has_neck_blast():
    held = truthful("neck_blast", diagnosed("neck_blast", days_since_planting=7))
    assert "neck_blast" not in held.end.candidates and "stage" not in held.answers
    fits = [fits_stage("neck_blast", days) for days in (7, 80, None, 400)]
    assert fits == [False, True, True, True]
    assert [KEY.stage_at(x) for x in (7, 30, 60, 85, 110)] == KEY.questions["stage"].choices


def test_only_what_the_answers_decided_may_teach_the_model():
    assert consult(diagnosed("brown_spot"), {}).led_by_photo
    shared_sign = consult(diagnosed("brown_spot"), {"spot_colour": "brown"})
    assert shared_sign.led_by_photo and not shared_sign.confirmed
    own_sign = consult(photo("leaf_blast", 0.7), {"spot_shape": "eye"})
    assert own_sign.conclusion == "leaf_blast" and own_sign.confirmed and not own_sign.led_by_photo


def test_the_reasons_are_the_answers_that_mattered():
    blight_or_potash = Evidence({"bacterial_leaf_blight": 0.7, "potassium_shortage": 0.3}, 0.7)
    answers = {"roots": "normal", "leaf_edge": "brown_rim", "where_it_starts": "old"}
    state = consult(blight_or_potash, answers | {"ooze": "clear", "tug": "unknown"})
    assert state.conclusion == "potassium_shortage"
    assert [question for question, _ in state.reasons] == ["leaf_edge", "where_it_starts", "ooze"]


def test_a_question_settles_planthopper_against_leafhopper():
    for truth in ("brown_planthopper", "white_backed_planthopper", "green_leafhopper"):
        held = truthful(truth, Evidence(creature=("planthopper", 0.8)))
        assert held.right and len(held.answers) <= 4


def test_an_unsettled_end_gives_only_advice_that_harms_no_candidate():
    def advice(other):
        evidence = Evidence({"leaf_blast": 0.5, other: 0.5}, 0.9)
        return converse("", evidence, lambda question: "unknown").end.safe_advice

    water, urea = "Keep water standing in the field.", "Stop adding urea for now."
    assert urea in advice("bacterial_leaf_blight") and water not in advice("bacterial_leaf_blight")
    assert water in advice("brown_spot") and urea not in advice("brown_spot")


def test_no_spots_is_not_followed_by_their_colour():
    held = converse("", photo("leaf_blast", 0.79), lambda x: KEY.usual_answer("rats", x))
    assert held.answers["spot_shape"] == "none" and "spot_colour" not in held.answers


def test_labels_and_answers_that_the_content_lacks_break_nothing():
    scores = {"kernel_smut": 0.9, "healthy": 0.1}
    assert consult(Evidence(scores, 0.9, diagnosed=True), {}).conclusion == "kernel_smut"
    state = consult(Evidence(scores, 0.9), {"gone": "x", "part": "gone"})
    assert state.candidates[0] == "kernel_smut" and state.question
    assert truthful("rats", Evidence(scores, 0.6)).right
    assert consult(Evidence(rejected=frozenset(KEY.table())), {}).question is None


def test_old_yeses_become_signs_of_their_problems():
    checks = {"ooze": "bacterial_leaf_blight", "tug": "stem_borer", "pointed_ends": "leaf_blast"}
    checks |= {"round_spots": "brown_spot", "glowing_lines": "bacterial_leaf_streak"}
    checks |= {"dark_lines": "narrow_brown_spot", "neck_band": "neck_blast", "patches": "tungro"}
    checks |= {"green_stalk": "bacterial_panicle_blight", "waterline": "sheath_blight"}
    checks |= {"bands": "leaf_scald", "balls": "false_smut", "twisted_leaf": "downy_mildew"}
    checks |= {"scrapes": "hispa", "fold": "leaf_folder", "tap": "brown_planthopper"}
    for check, label in checks.items():
        assert from_yes_no(check, "yes") in KEY.signs_of(label)
    assert from_yes_no("pointed_ends", "no") is None
