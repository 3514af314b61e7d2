import pytest

from bot.chat.routes import menu
from storage import state
from tests.support.chat import Chatter, photo_result, words


@pytest.mark.parametrize("command", menu("expert", "admin"))
def test_admin_commands_are_for_admins_in_private(farmer, admin, context, command):
    assert farmer.says(f"/{command}").text == "Only admins can do that."
    assert "private chat" in Chatter(context, 9, chat=-5).says(f"/{command}").text
    admin.says(f"/{command}")
    assert admin.outcome.refusal is None


def test_a_verdict_and_note_reach_the_farmer_and_outrank_them(farmer, admin):
    card = farmer.scans(photo_result("leaf_blast", "brown_spot"))
    farmer.taps(card, "Ask an expert")
    farmer.taps(card, "Ask an expert")
    (notice,) = admin.inbox()
    assert "urgent" in notice.text
    dossier = admin.says("/review")
    assert farmer.taps(dossier, 0) is None
    admin.taps(dossier, "Brown spot")
    admin.says("Add <potash> & wait")
    verdict, note = farmer.inbox()
    assert verdict.title == "Brown spot" and "An expert says so." in verdict.text
    assert "Add <potash> & wait" in note.text
    farmer.taps(card, 0)
    assert farmer.findings() == {"brown_spot": "expert"}
    assert "No case" in admin.says("/review").text


def test_urgent_cases_come_first_and_others_ring_no_bell(farmer, admin):
    farmer.taps(farmer.scans(photo_result("leaf_scald")), "Ask an expert")
    assert admin.inbox() == []
    farmer.taps(farmer.scans(photo_result("neck_blast")), "Ask an expert")
    first = admin.says("/review")
    assert "Neck blast 95%" in first.text
    assert "Leaf scald 95%" in admin.taps(first, "Next case").text


def test_three_confirming_neighbours_raise_one_warning_for_those_who_want_it(context, admin):
    def grower(account, kilometres_north, wants_warnings=False):
        chatter = Chatter(context, account, name=f"Name{account}")
        chatter.has_field(f"Plot{account}", 23.8 + kilometres_north / 111, 90.4)
        if wants_warnings:
            chatter.taps(chatter.says("/settings"), "Warnings")
        return chatter

    def confirms(chatter):
        chatter.taps(chatter.scans(photo_result("tungro")), 0)

    near, far, silent = grower(1, 5, True), grower(2, 60, True), grower(3, 2)
    first = grower(11, 0)
    for witness in (first, first, grower(12, 1), grower(13, 40)):
        confirms(witness)
    grower(14, 1).scans(photo_result("tungro"))
    assert admin.inbox() == []
    confirms(grower(15, 2))
    confirms(grower(16, 3))
    (proposal,) = admin.inbox()
    assert near.inbox() == []
    admin.taps(proposal, "Yes")
    admin.taps(proposal, "Yes")
    (warning,) = near.inbox()
    assert "Tungro" in warning.title
    assert not any(secret in words(warning) for secret in ("Name", "Plot", "23.", "90."))
    assert far.inbox() == silent.inbox() == []


def test_the_overview_covers_everyone_and_maps_their_fields(farmer, admin, context):
    farmer.has_field("A", 23.8, 90.4)
    farmer.scans(photo_result("hispa"))
    Chatter(context, 102).scans(photo_result("hispa"))
    reader = Chatter(context, 9)
    admin.says("/overview")
    report, field_map = reader.inbox()
    assert "Farmers: 2" in report.text and "Hispa: 2" in report.text
    assert context.media.path(field_map.attachment.name).exists()


def test_metrics_keep_farmers_agreement_apart_from_experts(farmer, admin):
    for _ in range(3):
        card = farmer.scans(photo_result("hispa", "tungro"))
        farmer.taps(card, 0)
    farmer.taps(card, "Ask an expert")
    admin.taps(admin.says("/review"), "Tungro")
    farmer.scans(photo_result("hispa", verdict="unsure"))
    text = admin.says("/metrics").text
    assert "Diagnosed 3 (75%), unsure 1 (25%), refused 0 (0%)" in text
    assert "Farmers agreed: 3/3 (44%–100%)" in text and "Experts agreed: 0/1" in text


def test_after_farmers_questions_doubtful_and_sampled_cases_take_turns(farmer, admin, context):
    for number in range(1, 41):
        card = farmer.scans(
            photo_result("hispa", "tungro", verdict="unsure" if number in (3, 4) else "diagnosis")
        )
        if number == 5:
            farmer.taps(farmer.taps(card, 1), 0)
        if number == 6:
            farmer.taps(card, "Ask an expert")
    order = []
    while (dossier := admin.says("/review")).buttons:
        order.append(int(dossier.title.split()[1]))
        admin.taps(dossier, "Hispa")
    assert order == [6, 20, 5, 40, 3, 4]
    assert len(farmer.inbox()) == 4  # A verdict that agrees, and that nobody asked for, is no news.
    assert "Right in the random sample: 2/2" in admin.says("/metrics").text


def test_an_invite_link_keeps_strangers_out(farmer, admin, context):
    farmer.says("/start")
    state.put(context.db, "bot_name", "rice_bot")
    link = admin.taps(admin.says("/invite"), "Require").text.split()[-1]
    assert link.startswith("https://t.me/rice_bot?start=")
    stranger = Chatter(context, 555)
    for attempt in ("/start", "/start guess", "/start ধান", "/report"):
        assert "by invitation" in stranger.says(attempt).text
    assert stranger.farmer is None
    assert "Send me a photo" in stranger.says(f"/start {link.split('=')[1]}").title
    assert "No scans" in farmer.says("/report").text


def test_an_expert_reviews_but_does_not_run_the_bot(context):
    context.db.execute("UPDATE staff SET role = 'expert'")
    expert = Chatter(context, 9)
    assert "No case" in expert.says("/review").text
    assert expert.says("/models").text == "Only admins can do that."


def test_the_first_button_gives_a_verdict_even_where_nothing_is_known(farmer, admin):
    farmer.taps(farmer.says("/describe"), "Ask an expert")
    admin.taps(admin.says("/review"), 0)
    assert farmer.findings() == {"other": "expert"}
