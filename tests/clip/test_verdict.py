import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.labels import RICE_LABELS
from inference.pipelines.clip_verdict import clip_verdict, refusal, verdict_by_lesions
from inference.result import Opinion, ranked

BOXED = ("brown_spot", "hispa", "neck_blast", "stem_borer", "new_rot")


def frame(label, confidence=0.95, verdict=None, flaw=None):
    scores = dict.fromkeys(RICE_LABELS, (1 - confidence) / 16) | {label: confidence}
    verdict = verdict or ("diagnosis" if confidence >= 0.86 else "unsure")
    return Opinion(
        verdict=verdict, label=label, confidence=confidence, scores=ranked(scores), flaw=flaw
    )


SMUT, HEALTHY, SPOT = frame("false_smut"), frame("healthy"), frame("brown_spot")
BLURRED = frame("hispa", verdict="retake", flaw="blurred")
CASES = {
    "a stray box does not overrule every key frame": (
        [SMUT] * 4, [("neck_blast", 0.7)], "diagnosis", {"false_smut"}
    ),
    "a disease without boxes on a part of the row": (
        [HEALTHY] * 4 + [SMUT] * 2, [], "diagnosis", {"false_smut", "healthy"}
    ),
    "a lesion settles what the classifier leans to": (
        [frame("hispa", 0.6)] * 3, [("hispa", 0.7)], "diagnosis", {"hispa"}
    ),
    "a faint lesion does not": ([frame("hispa", 0.6)] * 3, [("hispa", 0.3)], "unsure", {"hispa"}),
    "a detector that finds nothing overrules nothing": (
        [SPOT] * 3, [], "diagnosis", {"brown_spot"}
    ),
    "two diseases with lesions": (
        [SPOT, SPOT, frame("hispa", 0.7)],
        [("brown_spot", 0.8), ("hispa", 0.6), ("stem_borer", 0.4)],
        "diagnosis",
        {"brown_spot", "hispa"},
    ),
    "a second disease on one plant, with a clear lesion": (
        [SPOT] * 6, [("brown_spot", 0.8), ("hispa", 0.5)], "diagnosis", {"brown_spot", "hispa"}
    ),
    "two readings of one symptom": (
        [frame("hispa", 0.7), frame("leaf_folder", 0.65)],
        [("hispa", 0.6)],
        "unsure",
        {"hispa", "leaf_folder"},
    ),
    "frames that may not be rice": (
        [frame("false_smut", verdict="unsure")] * 3, [], "unsure", {"false_smut"}
    ),
    "a label that only the detector has": (
        [frame("hispa", 0.2)], [("new_rot", 0.8)], "diagnosis", {"new_rot"}
    ),
    "healthy": ([HEALTHY, HEALTHY, BLURRED], [], "diagnosis", {"healthy"}),
    "healthy but for a faint mark": ([HEALTHY] * 3, [("hispa", 0.3)], "unsure", {"healthy"}),
    "healthy but for one frame": ([HEALTHY] * 20 + [SMUT], [], "unsure", {"healthy"}),
    "yellow all over": ([frame("healthy", verdict="unsure")] * 3, [], "unsure", {"healthy"}),
}  # fmt: skip


@pytest.mark.parametrize(("frames", "lesions", "verdict", "likely"), CASES.values(), ids=CASES)
def test_the_key_frames_and_the_lesions_are_weighed_together(frames, lesions, verdict, likely):
    opinion, reported = clip_verdict(frames, lesions, BOXED)
    assert (opinion.verdict, reported) == (verdict, likely)
    assert opinion.label in likely and (opinion.label != "healthy" or likely == {"healthy"})


def test_a_clip_is_refused_unless_a_third_of_it_can_be_judged():
    assert refusal([SPOT, BLURRED, BLURRED]) is None
    refused = refusal([SPOT, BLURRED, BLURRED, frame("hispa", verdict="not_rice")])
    assert (refused.verdict, refused.flaw) == ("retake", "blurred")


def test_with_a_threshold_of_ones_own_any_lesion_is_a_diagnosis():
    opinion = verdict_by_lesions([SMUT], [("hispa", 0.2), ("hispa", 0.15), ("brown_spot", 0.3)])
    assert (opinion.verdict, opinion.label, opinion.confidence) == ("diagnosis", "hispa", 0.2)


@given(
    st.lists(st.builds(frame, st.sampled_from(RICE_LABELS), st.floats(0.1, 1)), min_size=1),
    st.lists(st.tuples(st.sampled_from(BOXED[:4]), st.floats(0.28, 1))),
)
def test_any_clip_gets_a_coherent_verdict(frames, lesions):
    opinion, _ = clip_verdict(frames, lesions, BOXED)
    assert opinion.confidence == opinion.scores[opinion.label] == max(opinion.scores.values()) <= 1
    assert opinion.scores.keys() == set(RICE_LABELS)
    assert not (lesions and (opinion.verdict, opinion.label) == ("diagnosis", "healthy"))
    stronger, _ = clip_verdict(frames, [*lesions, ("hispa", 1)], BOXED)
    assert stronger.scores["hispa"] >= opinion.scores["hispa"]
