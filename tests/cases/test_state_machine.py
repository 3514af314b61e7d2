"""Scans, taps, repeated taps, answers and reviews in any order, through the real conversation."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from bot.cases import log
from bot.chat.messages import Tap
from bot.retraining import examples
from inference import outputs
from storage import scans, tallies
from storage.tallies import Scope
from tests.support.chat import ADMIN, Chatter, buttons, clip_result, new_context, photo_result

_LABELS = st.lists(
    st.sampled_from(["leaf_blast", "brown_spot", "tungro", "healthy"]),
    min_size=2,
    max_size=2,
    unique=True,
)
_PHOTOS = st.builds(
    lambda labels, verdict, signature: photo_result(
        *labels, verdict=verdict, signature=signature, flaw="dark" if verdict == "retake" else None
    ),
    _LABELS,
    st.sampled_from(["unsure", "unsure", "diagnosis", "retake", "not_rice"]),
    st.sampled_from([(1, 0), (0, 1), (-1, 0)]),
)
_FILES = st.lists(_PHOTOS, min_size=1, max_size=2) | st.just([clip_result("hispa", "brown_spot")])
_JUDGING = ("pick", "all", "keep", "drop", "answer", "undo", "doubt", "split")


class OneFarmerAndAnExpert(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.context = new_context(Path(self.folder.name))
        self.db = self.context.db
        self.farmer, self.expert = Chatter(self.context, 101), Chatter(self.context, ADMIN)
        self.cards, self.reviews = [], []
        self.verdicts = {}
        """By case: the expert's label, and the stems that were on their card."""

    def teardown(self):
        self.db.close()
        self.folder.cleanup()

    def cases(self):
        listed = self.db.execute("SELECT id FROM cases").fetchall()
        return {x: case for (x,) in listed if (case := log.load(self.db, x))}

    def states(self):
        return {number: case.state for number, case in self.cases().items()}

    @initialize(files=_FILES)
    def first_scan(self, files):
        self.scan(files)

    @rule(files=_FILES)
    def scan(self, files):
        self.cards.append(self.farmer.scans(*files))

    @rule(age=st.sampled_from([1, 1, 1, 2, 3]), places=st.lists(st.integers(0, 11), max_size=4))
    def tap_each_twice(self, age, places):
        for place in places:
            card = self.cards[-min(age, len(self.cards))]
            action = buttons(card)[place % len(buttons(card))].action
            before = self.states()
            reply = self.farmer.sends(Tap(action, "1"))
            after = self.states()
            verb, case_id, *_ = action.partition("@")[0].split(":")
            if verb in _JUDGING and f"@{before[int(case_id)].revision}" not in action:
                assert after == before and reply.buttons, "an outdated card is only redrawn"
            self.farmer.sends(Tap(action, "1"))
            assert self.states() == after, "a repeated tap counts once"
            if reply and reply.buttons:
                self.cards.append(reply)

    @rule(choice=st.integers(0, 9))
    def open_review(self, choice):
        case = list(self.cases().values())[-1 - choice % len(self.cases())]
        card = self.expert.sends(Tap(f"review:{case.id}", None))
        self.reviews.append((case.id, set(case.state.assessment.scans.values()), card))

    @precondition(lambda self: self.reviews)
    @rule(place=st.integers(0, 2))
    def give_verdict(self, place):
        case_id, shown, card = self.reviews.pop()
        before = self.states()[case_id]
        self.expert.taps(card, place)
        if (after := self.states()[case_id]) != before:
            self.verdicts[case_id] = after.verdict, shown

    @invariant()
    def an_expert_outranks_all_and_covers_only_what_they_saw(self):
        states = self.states()
        assert all(states[x].findings == {y: "expert"} for x, (y, _) in self.verdicts.items())
        for example in examples.photo_cases(self.db, self.context.media):
            stem = f"1/{example.path.name.removesuffix(outputs.CLEAN_PHOTO)}"
            case_id = scans.with_stem(self.db, stem).case_id
            assert list(states[case_id].findings) == [example.label]
            assert states[case_id].findings[example.label] != "model"
            assert not example.reviewed or stem in self.verdicts[case_id][1]

    @invariant()
    def reports_read_the_same_state(self):
        states = self.states().values()
        tally = tallies.tally(self.db, Scope(0, 2e10))
        confirmed = sum(any(x != "model" for x in state.findings.values()) for state in states)
        assert (tally.cases, tally.confirmed) == (len(states), confirmed)
        assert sum(x["confirmed"] for x in tallies.outcomes(self.db, Scope(0, 2e10))) == confirmed
        mains = [state.main_label for state in states]
        assert tally.undecided == mains.count(None)
        assert all(count.cases == mains.count(x) for x, count in tally.by_main_label.items())


TestCases = OneFarmerAndAnExpert.TestCase
TestCases.settings = settings(max_examples=25, stateful_step_count=12)
