"""Groups and forums, where many farmers share one chat and its 20 messages a minute."""

import asyncio
from types import SimpleNamespace

import pytest

from bot.channels.telegram import progress
from bot.channels.telegram.client import make_bot
from bot.config.settings import Settings
from tests.support import toys
from tests.support.bot_api import TOKEN, Person
from tests.support.chat import ADMIN

GROUP = -100


async def test_a_card_in_a_group_is_its_senders_and_shows_nothing_private(server, api, rina):
    await rina.says("/field Behind the school")
    await rina.shows(toys.photo("sheath_blight"))
    rina, karim = Person(api, rina.id, chat=GROUP), Person(api, 102, chat=GROUP)
    photo = rina.upload(toys.photo("brown_spot"))
    card = await rina.reads()
    assert card.reply_to == photo and card.text.startswith("Brown spot")
    for button in (0, 1, "expert"):
        assert "Only the person who sent this" in await karim.taps(card, button)
    assert "You confirmed this." in (await rina.changes(card, 0)).text
    report = await rina.says("/report")
    assert "Brown spot: 1" in report.text and "Sheath blight" not in report.text
    assert "private chat" in (await rina.says("/export")).text
    assert not any("school" in x.text for x in api.sent if x.chat == GROUP)


async def test_all_that_follows_from_a_topic_stays_in_it(server, api):
    rina, admin = Person(api, 101, chat=GROUP, topic=7), Person(api, ADMIN)
    del api.chats.topic_of[rina.upload(toys.photo("brown_spot"))]  # She deletes her photo.
    card = await rina.reads()
    del api.chats.topic_of[card.id]
    await rina.taps(card, "More")
    await rina.reads()
    await rina.changes(card, "expert")
    await admin.taps(await admin.says("/review"), 0)
    assert "An expert says so." in (await rina.reads()).text
    assert [x.topic for x in api.sent if x.chat == GROUP] == [7, 7, 7]


async def test_an_answer_whose_topic_is_gone_goes_to_the_general_one(server, api):
    rina = Person(api, 101, chat=GROUP, topic=7)
    api.chats.open_topics.clear()
    card = await rina.shows(toys.photo("healthy"))
    assert (card.method, card.topic) == ("sendPhoto", None)


async def test_a_chain_of_replies_is_not_taken_for_a_topic(server, api):
    rina = Person(api, 101, chat=GROUP)
    asked = rina.send(text="/help", message_thread_id=5)
    assert (await rina.reads()).reply_to == asked


async def test_an_anonymous_admin_is_told_why_there_is_no_answer(server, api):
    stand_in = Person(api, 1087968824, chat=GROUP, name="Group")
    as_group = {"sender_chat": {"id": GROUP, "type": "supergroup"}}
    stand_in.send(text="Good morning", **as_group)
    stand_in.upload(toys.photo("healthy"), is_automatic_forward=True, **as_group)
    album = [stand_in.upload(toys.photo("healthy"), media_group_id="7", **as_group) for _ in "ab"]
    command = stand_in.send(text="/report", **as_group)
    answers = [await stand_in.reads() for _ in range(2)]
    assert [x.reply_to for x in answers] == [album[0], command]
    assert all("in your own name" in x.text for x in answers)


@pytest.mark.parametrize(("chat", "notes"), [(GROUP, 0), (101, 1)])
async def test_signs_of_life_use_none_of_a_groups_messages(api, monkeypatch, chat, notes):
    monkeypatch.setattr(progress, "QUICK_SECONDS", 0)
    monkeypatch.setattr(progress, "ACTION_SECONDS", 0)
    job = SimpleNamespace(chat=str(chat), reply_to="1/7")
    api.chats.open_topics.add(7)

    def actions():
        return [call for method, call in api.calls if method == "sendChatAction"]

    async with make_bot(Settings(telegram_token=TOKEN, telegram_api=api.url)) as bot:
        async with progress.ProgressDisplay(bot).showing(job, lambda: 0.5):
            # The library's own limiter would need two minutes for as many in a group.
            await api.until(lambda: len(actions()) >= (60 if chat == GROUP else 3), seconds=60)
        await asyncio.sleep(0.1)
    assert len(api.sent) == notes
    assert {call["message_thread_id"] for call in actions()} == {"7"}
