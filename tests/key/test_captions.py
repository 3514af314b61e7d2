"""Every problem's card fits under a Telegram picture, with the longest reasons that it gets."""

import pytest

from bot.channels.telegram.rendering import utf16_length
from bot.content.language import LANGUAGES, _, speaking
from bot.content.loader import content
from tests.support.chat import Chatter, photo_result, words


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_problems_card_fits_a_caption(context, language):
    farmer, known = Chatter(context, 101, language=language), content()
    for label, problem in known.problems.items():
        card = words(farmer.scans(photo_result(label, "healthy")))
        with speaking(language):
            assert _(problem.now[0]) in card
            signs = (known.questions[x].options[y].because for x, y in known.signs_of(label))
            reasons = sorted(utf16_length(_(clause)) + 5 for clause in signs)[-3:]
        assert utf16_length(card) + sum(reasons) <= 1024, label
