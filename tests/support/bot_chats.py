"""The chats of the Bot API server: what sending and editing do to them, and when they refuse."""

import json
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.api_rules import plain_text

SENDS = ("sendMessage", "sendPhoto", "sendVideo", "sendVoice", "sendDocument")
EDITS = ("editMessageText", "editMessageCaption", "editMessageMedia", "editMessageReplyMarkup")
GROUP_MESSAGES_A_MINUTE = 20


@dataclass
class Sent:
    """A message from the bot, as it now stands."""

    id: int
    chat: int
    method: str
    call: dict
    topic: int | None = None
    text: str = ""
    buttons: list = field(default_factory=list)
    date: float = field(default_factory=time.time)
    deleted: bool = False

    @property
    def reply_to(self):
        return replied_to(self.call)

    @property
    def file(self):
        return self.call.get(self.method.removeprefix("send").lower())

    def write(self, call):
        rows = json.loads(call.get("reply_markup", "{}")).get("inline_keyboard", [])
        self.text, self.buttons = plain_text(call), [button for row in rows for button in row]

    def action(self, which):
        if isinstance(which, int):
            return self.buttons[which]["callback_data"]
        (action, *_) = (x["callback_data"] for x in self.buttons if which in x["text"])
        return action


class Chats:
    def __init__(self, ids):
        self.sent, self._ids = [], ids
        self.open_topics = set()
        self.topic_of = {}
        """By the id of each message in a forum that has not been deleted."""
        self.text_only = set()
        """Groups whose admins let the bot send no files."""
        self._writes = defaultdict(list)

    def send(self, method, call):
        chat, thread = int(call["chat_id"]), call.get("message_thread_id")
        if thread and int(thread) not in self.open_topics:
            return failure(400, "Bad Request: message thread not found")
        if refusal := self._refusal(chat, has_file=method != "sendMessage"):
            return refusal
        topic = int(thread) if thread else self.topic_of.get(replied_to(call))
        self.sent.append(message := Sent(next(self._ids), chat, method, call, topic))
        self.topic_of[message.id] = topic
        message.write(call)
        return message_json(message.id, chat, topic)

    def edit(self, method, call):
        message = self._find(call)
        if message is None:
            return failure(400, "Bad Request: message to edit not found")
        if method == "editMessageText" and message.file:
            return failure(400, "Bad Request: there is no text in the message to edit")
        if method == "editMessageCaption" and not message.file:
            return failure(400, "Bad Request: there is no caption in the message to edit")
        if refusal := self._refusal(message.chat, has_file=method == "editMessageMedia"):
            return refusal
        before = message.text, message.buttons
        message.write(call)
        if method == "editMessageReplyMarkup":
            message.text = before[0]
        if method == "editMessageMedia":
            message.method, message.call = f"send{call['type'].title()}", message.call | call
        elif before == (message.text, message.buttons):
            return failure(400, "Bad Request: message is not modified")
        return message_json(message.id, message.chat, message.topic)

    def delete(self, call):
        message = self._find(call)
        if message is None:
            return failure(400, "Bad Request: message to delete not found")
        if time.time() - message.date > 48 * 3600:
            return failure(400, "Bad Request: message can't be deleted for everyone")
        message.deleted, message.buttons = True, []
        return True

    def _find(self, call):
        target = int(call["chat_id"]), int(call["message_id"])
        return next((x for x in self.sent if (x.chat, x.id) == target and not x.deleted), None)

    def _refusal(self, chat, has_file):
        if has_file and chat in self.text_only:
            return failure(400, "Bad Request: not enough rights to send photos to the chat")
        if chat < 0:
            recent = [x for x in self._writes[chat] if x > time.monotonic() - 60]
            if len(recent) >= GROUP_MESSAGES_A_MINUTE:
                wait = math.ceil(recent[0] + 60 - time.monotonic())
                return failure(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
            self._writes[chat] = [*recent, time.monotonic()]
        return None


def replied_to(call):
    return json.loads(call.get("reply_parameters", "{}")).get("message_id")


def failure(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=code)


def message_json(message_id, chat, topic=None):
    kind = "private" if chat > 0 else "supergroup"
    message = {
        "message_id": message_id,
        "date": int(time.time()),
        "chat": {"id": chat, "type": kind},
    }
    return message | ({"message_thread_id": topic, "is_topic_message": True} if topic else {})
