"""Which case a farmer's words and photos join, and what an expert sees of them."""

import os

import pytest

from bot.chat import replies, talking, verdicts
from bot.chat.context import WEB
from bot.chat.handlers.messaging import HOURLY_MESSAGES
from bot.chat.messages import Upload, Voice
from bot.chat.turn import Refusal
from bot.server.retention import trim_media
from storage import case_messages, farmers, jobs, reviews
from tests.support.chat import Chatter, buttons, clip_result, photo_result, words

BLAST, SPOT = photo_result("leaf_blast"), photo_result("brown_spot", signature=(0, 1))


def stored(context):
    return [row["text"] for row in context.db["case_messages"].rows]


def upload(farmer, caption="", album=None):
    farmer.sends(Upload("file", album, caption))
    return jobs.get(farmer.context.db, farmer.outcome.job_id)


@pytest.fixture
def questioned(farmer, admin):
    """A case that the farmer confirmed and asked about, with an expert's question."""
    farmer.taps(farmer.taps(farmer.scans(BLAST), 0), "expert")
    admin.taps(admin.says("/review"), "Ask the farmer")
    admin.says("Send me the stem base")
    return farmer.case


def test_words_before_with_and_after_a_photo_reach_the_expert(farmer, admin, said):
    farmer.says("My rice is yellow")
    job = upload(farmer, "Since the flood")
    farmer.says("Only near\nthe canal")  # Before the answer has come.
    farmer.gets(job, BLAST)
    receipt = farmer.says("x" * 300)
    assert [kind for kind, _text in said(farmer.case)] == ["text"] * 4
    farmer.taps(receipt, "Ask an expert")
    shown = "💬 My rice is yellow\n💬 Since the flood\n💬 Only near the canal\n💬 xxx"
    assert shown in admin.says("/review").text
    assert any("x" * 300 in row["message"] for row in admin.context.db["outbox"].rows)


def test_a_text_with_no_case_can_begin_one_or_else_is_dropped(context, farmer, admin, said, wait):
    farmer.scans(BLAST)
    old = farmer.case
    wait(1)
    farmer.says("Hello")
    wait(1)
    offer = farmer.says("When do I drain?")
    assert [x.text[x.text.index(" ") + 1 :] for x in buttons(offer)] == [
        "Describe the problem",
        "Ask an expert",
    ]
    assert "An expert will look" in farmer.taps(offer, "expert").text
    assert (said(old), said(farmer.case)) == ([], [("text", "When do I drain?")])
    assert "When do I drain?" in admin.says("/review").text
    replies.drop_loose(context)
    assert stored(context) == ["When do I drain?"]


def test_a_caption_follows_a_clip_out_of_its_album(farmer, said):
    first, second = upload(farmer, "North end", "a"), upload(farmer, "", "a")
    farmer._scan(first, clip_result("leaf_blast"))
    north = farmer.context.db.execute("SELECT case_id FROM scans").fetchone()[0]
    farmer.gets(second, clip_result("brown_spot"))
    assert [x.text for x in case_messages.of_case(farmer.context.db, north)] == ["North end"]
    assert said(farmer.case) == []


def test_small_talk_in_a_group_is_never_stored(context):
    farmer = Chatter(context, 101, chat=-100)
    farmer.scans(BLAST)
    assert farmer.says("See you at the market") is None
    assert farmer.sends(Voice("file", 3)) is None
    assert stored(context) == [] and jobs.pending(context.db) == []


def test_the_page_shows_a_farmer_their_own_words(context):
    visitor = Chatter(context, "browser", channel=WEB)
    visitor.says("<b>Hello</b>")
    visitor._read = 0
    assert [x.text for x in visitor.inbox() if x.echo] == ["<b>Hello</b>"]


def test_a_long_voice_note_and_a_flood_of_texts_are_refused(context, farmer):
    assert "over 3 minutes" in farmer.sends(Voice("file", 181)).text
    answers = [farmer.says("Hello") for _ in range(HOURLY_MESSAGES + 1)]
    assert "a lot of messages" in answers[-1].text and len(stored(context)) == HOURLY_MESSAGES


def test_a_reply_days_later_puts_the_case_back_in_the_queue(farmer, admin, questioned, said, wait):
    assert "Send me the stem base" in farmer.inbox()[-1].text
    assert "No case is waiting" in admin.says("/review").text
    wait(5 * 24)
    assert "An expert will look" in farmer.says("Tomorrow").text
    farmer.says("It is far")
    (notice,) = admin.inbox()
    assert "🧑‍🌾 Send me the stem base\n💬 Tomorrow\n💬 It is far" in admin.taps(notice, 0).text
    wait(24)
    farmer.scans(SPOT)
    assert farmer.case.id == questioned.id and said(questioned)[-1] == ("photo", "")
    wait(0.1)
    farmer.scans(SPOT)
    assert farmer.case.id != questioned.id


def test_a_photo_in_reply_joins_a_judged_case_but_not_its_verdict(context, farmer, admin, wait):
    farmer.scans(BLAST)
    case = verdicts.give_verdict(context, farmer.case, "leaf_blast", 1)
    talking.ask_farmer(context, case, "And the stem?", 1)
    wait(72)
    farmer.scans(photo_result("not_rice", verdict="not_rice"))
    assert farmer.case.id == case.id and reviews.is_asked(context.db, case.id)
    assert any("to the expert who asked" in row["message"] for row in context.db["outbox"].rows)
    assert farmer.case.state.teaches_up_to("leaf_blast") == 1
    # The model could not use it, and the expert must still see it.
    mark = admin._read = max(row["id"] for row in context.db["outbox"].rows)
    admin.says("/review")
    admin._read = mark
    stem = context.db.execute("SELECT stem FROM scans WHERE id = 2").fetchone()[0]
    assert admin.inbox()[0].attachment.name.startswith(stem)


def test_a_photo_of_another_plant_can_leave_the_questioned_case(farmer, questioned, said):
    card = farmer.gets(upload(farmer, "My other field"), SPOT)
    assert "Brown spot" in words(farmer.taps(card, "another plant"))
    assert said(farmer.case) == [("text", "My other field")]
    split_off = farmer.case
    farmer.scans(SPOT)
    assert farmer.case.id > split_off.id


def test_a_clip_in_reply_is_linked_from_the_case(context, farmer, questioned):
    farmer.scans(clip_result("leaf_blast"))
    assert case_messages.of_case(context.db, questioned.id)[-1].other_case_id == farmer.case.id
    assert reviews.waiting(context.db)[0] == questioned.id


@pytest.mark.parametrize("ending", ["verdict", "time"])
def test_only_the_reply_button_reaches_a_closed_question(context, farmer, questioned, wait, ending):
    question = farmer.inbox()[-1]
    if ending == "verdict":
        verdicts.give_verdict(context, questioned, "leaf_blast", 1)
    else:
        wait(15 * 24)
    farmer.scans(SPOT)
    assert farmer.case.id != questioned.id and not reviews.is_asked(context.db, questioned.id)
    farmer.taps(question, "Reply")
    assert upload(farmer).case_id == questioned.id


def test_another_farmer_cannot_reply(context, farmer, questioned):
    other = Chatter(context, 102)
    other.taps(farmer.inbox()[-1], "Reply")
    assert "Only the person" in other.outcome.toast
    assert upload(other).case_id != questioned.id


def test_a_question_that_cannot_arrive_is_refused(context, farmer):
    farmer.scans(BLAST)
    farmers.update(context.db, farmer.farmer.id, reachable=False)
    with pytest.raises(Refusal, match="cannot be reached"):
        talking.ask_farmer(context, farmer.case, "Where?", 1)
    assert stored(context) == []


def test_files_that_somebody_waits_on_outlast_a_full_disk(context, farmer, questioned):
    db, media = context.db, context.media
    notes = []
    for case_id in (questioned.id, None):
        notes.append(path := media.path((stem := media.new_stem(farmer.farmer.id)) + ".mp3"))
        path.write_bytes(b"sound")
        case_messages.add(db, farmer.farmer.id, case_id, "voice", job_id=100 + len(notes))
        case_messages.store_voice(db, 100 + len(notes), stem, 1)
    db.execute("DELETE FROM outbox")
    db.commit()
    for path in media.path("").rglob("*.*"):
        os.utime(path, (0, 0))
    trim_media(context.settings.model_copy(update={"media_gb": 1e-9}))
    assert [path.exists() for path in notes] == [True, False]
    assert media.files(questioned.state.assessment.scans[1])
