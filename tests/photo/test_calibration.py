"""Confidence is fitted to simulated readings whose true chance of being right is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.models.classifier.calibration import Calibration, Logistic
from inference.models.classifier.network import Reading
from inference.training.classifier.calibrating import Trial, calibrate

LABELS = ("healthy", "hispa", "tungro")
SOFTMAX = Calibration(
    rightness=Logistic(weights=(1, 0, 0, 0), bias=0),
    not_rice_from=1,
    diagnosis_from=0.8,
    healthy_from=0.9,
    single_source=("tungro",),
)


def reading(label, odds, familiarity=0.5, not_rice=-5.0):
    logits = np.where(np.array(LABELS) == label, np.log(2 * odds), 0).astype("f4")
    return Reading(logits, not_rice, familiarity, familiarity)


def trials(origin, familiarity, share_right, said="hispa", otherwise="tungro", count=400):
    truths = [said if number < share_right * count else otherwise for number in range(count)]
    return [Trial(reading(said, 20, familiarity), truth, origin) for truth in truths]


def test_equally_sure_readings_get_the_confidence_that_their_familiarity_has_earned():
    fitted = calibrate(
        trials("in_domain", 0.9, 0.97) + trials("out_of_domain", 0.2, 0.6), LABELS, ()
    )
    familiar, strange = (fitted.opinion(reading("hispa", 20, x), LABELS) for x in (0.9, 0.2))
    assert (familiar.verdict, strange.verdict) == ("diagnosis", "unsure")
    assert [familiar.confidence, strange.confidence] == pytest.approx([0.97, 0.6], abs=0.02)


def test_the_threshold_rises_until_diagnoses_are_right_often_enough():
    mixed = trials("in_domain", 0.9, 0.99) + trials("in_domain", 0.5, 0.85)
    assert 0.85 < calibrate(mixed, LABELS, ()).diagnosis_from < 0.87


def test_healthy_needs_more_where_it_would_hide_disease():
    hiding = trials("out_of_domain", 0.5, 0.88, "healthy", "hispa")
    fitted = calibrate(trials("in_domain", 0.9, 0.99) + hiding, LABELS, ())
    assert fitted.diagnosis_from == 0.8 and fitted.healthy_from > 0.87


def test_rice_from_elsewhere_is_seldom_refused():
    logits = np.linspace(-3, 3, 400)
    odd = [Trial(reading("hispa", 20, not_rice=x), "hispa", "out_of_domain") for x in logits]
    assert 0 < (logits > calibrate(odd, LABELS, ()).not_rice_from).mean() <= 0.0125


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [
        (reading("hispa", 5), "diagnosis"),
        (reading("hispa", 3), "unsure"),
        (reading("tungro", 5), "unsure"),
        (reading("tungro", 7), "diagnosis"),
        (reading("healthy", 7), "unsure"),
        (reading("hispa", 50, not_rice=0.5), "unsure"),
        (reading("hispa", 50, not_rice=1.5), "not_rice"),
    ],
)
def test_verdicts(seen, verdict):
    assert SOFTMAX.opinion(seen, LABELS).verdict == verdict


@given(st.lists(st.integers(-300, 300), min_size=3, max_size=3, unique=True))
def test_scores_add_up_and_keep_the_networks_order(tenths):
    opinion = SOFTMAX.opinion(Reading(np.array(tenths, "f4") / 10, -5, 0.5, 0.5), LABELS)
    assert sum(opinion.scores.values()) == pytest.approx(1, abs=1e-3)
    assert list(opinion.scores) == [LABELS[x] for x in np.argsort(tenths)[::-1]]
