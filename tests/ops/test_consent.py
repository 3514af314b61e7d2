"""No model is promoted with cases that were withdrawn while it was being trained."""

import pytest

from bot.retraining import examples, runs
from inference.errors import InputError
from inference.models.promotion import FEWEST_NEW, Decision
from inference.models.registry import Role
from storage import erasures, farmers
from tests.support.chat import Chatter, photo_result

WITHDRAWALS = {
    "forget": farmers.erase,
    "training off": lambda db, farmer_id: farmers.update(db, farmer_id, training=False),
    "deleted scan": lambda db, case_id: erasures.erase(db, "cases", case_id),
}
PEOPLE = FEWEST_NEW + runs.MOST_RESTARTS + 1


@pytest.fixture
def retrain(context):
    """Each farmer has confirmed one case. The model's file lists whom it learnt from."""
    for number in range(PEOPLE):
        person = Chatter(context, 100 + number)
        person.taps(person.scans(photo_result("hispa")), 0)

    def run(meanwhile):
        def learn(cases, out):
            meanwhile(senders := sorted(case.farmer for case in cases))
            out.write_text(str(senders))
            return Decision("promoted", len(cases))

        def gather(db, media, _scratch):
            return examples.photo_cases(db, media)

        return runs.train(context.settings, Role.CLASSIFIER, gather, learn)

    return run


def learnt_models(context):
    return [path.read_text() for path in context.settings.models.glob("learnt/*")]


@pytest.mark.parametrize("how", WITHDRAWALS)
def test_a_retraining_starts_over_without_what_was_withdrawn(retrain, context, how):
    decision = retrain(lambda senders: 1 in senders and WITHDRAWALS[how](context.db, 1))
    assert learnt_models(context) == [str(list(range(2, PEOPLE + 1)))]
    assert context.settings.registry.live_version("photo") == decision.version


def test_a_photo_that_is_erased_under_the_learner_does_not_end_the_retraining(retrain, context):
    def meanwhile(senders):
        if 1 in senders:
            farmers.erase(context.db, 1)
            raise FileNotFoundError

    assert retrain(meanwhile).cases == PEOPLE - 1
    with pytest.raises(FileNotFoundError):
        context.settings.models.joinpath("history.json").unlink()
        retrain(lambda _senders: context.media.path("no such file").read_bytes())


def test_nothing_is_promoted_while_withdrawals_go_on(retrain, context):
    with pytest.raises(InputError, match="withdrawn"):
        retrain(lambda senders: farmers.erase(context.db, senders[0]))
    assert learnt_models(context) == []
