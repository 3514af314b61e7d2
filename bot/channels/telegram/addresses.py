"""Message ids as the conversation keeps them: "ID", or in a forum's topic "ID/TOPIC".

A reply finds its topic only while the message that it answers exists, so the topic is kept too.
"""

from typing import Any

from telegram import MaybeInaccessibleMessage, Message, ReplyParameters


def reference_to(message: MaybeInaccessibleMessage) -> str:
    # Outside forums a chain of replies also has a thread id, which cannot be sent to.
    if isinstance(message, Message) and message.is_topic_message:
        return f"{message.message_id}/{message.message_thread_id}"
    return str(message.message_id)


def message_id_of(reference: str) -> int:
    return int(reference.partition("/")[0])


def topic_of(reference: str | None) -> int | None:
    topic = (reference or "").partition("/")[2]
    return int(topic) if topic else None


def address(chat: str, reply_to: str | None) -> dict[str, Any]:
    """The arguments that say where a new message goes."""
    if not reply_to:
        return {"chat_id": int(chat)}
    reply = ReplyParameters(message_id_of(reply_to), allow_sending_without_reply=True)
    return {
        "chat_id": int(chat),
        "message_thread_id": topic_of(reply_to),
        "reply_parameters": reply,
    }


def is_group(chat: str) -> bool:
    return int(chat) < 0
