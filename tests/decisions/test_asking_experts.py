"""What an expert learns of a count and its outcome."""

from bot.chat.messages import Tap
from tests.support.counting import give_total, start_count


def test_a_count_over_its_threshold_leads_to_an_expert_who_sees_it(farmer, admin):
    decision = give_total(farmer, start_count(farmer), 400)
    farmer.sends(Tap("went:1:brown_planthopper:worse", None))
    farmer.taps(decision, "Ask an expert")
    review = admin.says("/review").text
    assert "20 per hill" in review and "Worse" in review
