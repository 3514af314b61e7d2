import pytest
from telegram import Update

from bot.channels.telegram.updates import incoming_from
from bot.chat.messages import Upload, Voice
from tests.support.bot_api import Person
from tests.support.bot_chats import message_json

BOT = {"id": 123456, "is_bot": True, "first_name": "Rice", "username": "rice_bot"}


def last_incoming(api):
    return incoming_from(Update.de_json(api.updates[-1]), "rice_bot")


async def test_a_caption_and_a_voice_note_reach_the_conversation(api, rina):
    rina.upload(b"", caption=" since the flood ")
    assert last_incoming(api).content == Upload(next(iter(api.files)), None, "since the flood")
    rina.upload(b"", "voice")
    assert last_incoming(api).content == Voice(list(api.files)[-1], 3)


@pytest.mark.parametrize(
    ("answered", "reply"),
    [
        ({"from": BOT}, "5/7"),
        ({"forum_topic_created": {"name": "Pests", "icon_color": 0}}, None),
    ],
)
async def test_a_reply_names_the_message_that_it_answers(api, answered, reply):
    rina = Person(api, 101, chat=-100, topic=7)
    rina.send(text="Why?", reply_to_message=message_json(5, rina.chat, 7) | answered)
    assert last_incoming(api).replies_to == reply
