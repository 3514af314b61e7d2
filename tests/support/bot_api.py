"""A strict Bot API server on loopback, and the people who chat through it."""

import asyncio
import itertools
from collections import Counter, defaultdict
from contextlib import suppress

from aiohttp import web

from tests.support.api_rules import Violation, checked_call
from tests.support.bot_chats import EDITS, SENDS, Chats, failure, message_json

TOKEN = "123456:TEST-token_of_about_the_real_length"
DOWNLOAD_LIMIT = 20 * 2**20
UNAVAILABLE = "Bad Request: wrong file_id or the file is temporarily unavailable"


class BotApi:
    def __init__(self):
        self.updates, self.calls, self.violations = [], [], []
        self.files, self.toasts = {}, {}
        self.faults = defaultdict(list)
        """By method: responses to give first, or coroutine functions to run after the real one."""
        self.stalls = Counter()
        """By method: how many calls lose their connection, in silence, before they are read."""
        self.upload_limit = 50 * 2**20
        self.webhook = {}
        self.local_folder = None
        """Makes it a self-hosted server run with --local, which has no download limit."""
        self.on_acknowledge = lambda update: None
        self.ids = itertools.count(1)
        self.chats = Chats(self.ids)
        self.sent = self.chats.sent
        self._news = asyncio.Event()

    async def start(self, port=0):
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/bot{token}/{method}", self._call)
        app.router.add_get("/file/bot{token}/{file}", self._download)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def stop(self):
        await self._runner.cleanup()

    def push(self, **update):
        self.updates.append({"update_id": next(self.ids), **update})
        self._announce()
        return self.updates[-1]

    async def until(self, condition, seconds=90):
        async with asyncio.timeout(seconds):
            while not (outcome := condition()):
                assert not self.violations
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), 0.1)
        return outcome

    def _announce(self):
        self._news.set()
        self._news = asyncio.Event()

    async def _download(self, request):
        if self.faults["download"]:
            return self.faults["download"].pop(0)
        return web.Response(body=self.files[request.match_info["file"]])

    async def _call(self, request):
        method = request.match_info["method"]
        if request.match_info["token"] != TOKEN:
            return failure(401, "Unauthorized")
        if self.stalls[method]:
            self.stalls[method] -= 1
            await asyncio.Event().wait()
        if (request.content_length or 0) > self.upload_limit:
            await request.release()
            return web.Response(status=413, text="<html>413 Request Entity Too Large")
        call = {
            name: value.file.read() if isinstance(value, web.FileField) else value
            for name, value in (await request.post()).items()
        }
        try:
            call = checked_call(method, call)
        except Violation as violation:
            self.violations.append(f"{method}: {violation}")
            return failure(400, f"Bad Request: {violation}")
        self.calls.append((method, call))
        fault = self.faults[method].pop(0) if self.faults[method] else None
        if isinstance(fault, web.Response):
            return fault
        result = await self._poll(call) if method == "getUpdates" else self._answer(method, call)
        if method != "getUpdates":
            self._announce()
        if fault:
            await fault()
        if isinstance(result, web.Response):
            return result
        return web.json_response({"ok": True, "result": result})

    async def _poll(self, call):
        if "url" in self.webhook:
            return failure(409, "Conflict: can't use getUpdates method while webhook is active")
        while self.updates and self.updates[0]["update_id"] < int(call.get("offset", 0)):
            self.on_acknowledge(self.updates.pop(0))
        with suppress(TimeoutError):
            await self.until(lambda: self.updates, int(call.get("timeout", 0)))
        return self.updates[:100]

    def _answer(self, method, call):
        if method == "getMe":
            return {"id": 123456, "is_bot": True, "first_name": "Rice", "username": "rice_bot"}
        if method == "getFile":
            name = call["file_id"]
            if name not in self.files:
                return failure(400, UNAVAILABLE)
            if self.local_folder:
                (path := self.local_folder / name).write_bytes(self.files[name])
                return {"file_id": name, "file_unique_id": name, "file_path": str(path)}
            if len(self.files[name]) > DOWNLOAD_LIMIT:
                return failure(400, "Bad Request: file is too big")
            return {"file_id": name, "file_unique_id": name, "file_path": name}
        if method in ("setWebhook", "deleteWebhook"):
            self.webhook = call
        if method == "getWebhookInfo":
            pending = {"pending_update_count": len(self.updates), "has_custom_certificate": False}
            return {"url": self.webhook.get("url", "")} | pending
        if method == "answerCallbackQuery":
            self.toasts[call["callback_query_id"]] = call.get("text", "")
        if method in SENDS:
            return self.chats.send(method, call)
        if method in EDITS:
            return self.chats.edit(method, call)
        if method == "deleteMessage":
            return self.chats.delete(call)
        return True


class Person:
    def __init__(self, api, user_id, chat=None, language="en", name="Farmer", topic=None):
        self.api, self.id, self.chat, self.topic = api, user_id, chat or user_id, topic
        api.chats.open_topics.add(topic)
        self.user = {"id": user_id, "is_bot": False, "first_name": name, "language_code": language}
        self._read = {message.id for message in api.sent}

    def send(self, **content):
        message = message_json(next(self.api.ids), self.chat, self.topic)
        self.api.chats.topic_of[message["message_id"]] = self.topic
        self.api.push(message=message | {"from": self.user} | content)
        return message["message_id"]

    def upload(self, data, kind="photo", **extra):
        name = f"file{next(self.api.ids)}"
        self.api.files[name] = data
        file = {"file_id": name, "file_unique_id": name}
        sized = file | {"width": 1280, "height": 960}
        preview = sized | {"file_id": "preview", "width": 90, "height": 68}
        film = sized | {"duration": 0, "width": 0, "height": 0}
        still = {"type": "regular", "is_animated": False, "is_video": False}
        content = {
            "photo": {"photo": [sized, preview]},
            "document": {"document": file | {"mime_type": "application/octet-stream"}},
            "video": {"video": film},
            "animation": {"animation": film, "document": file},
            "video_note": {"video_note": file | {"length": 240, "duration": 0}},
            "voice": {"voice": file | {"duration": 3}},
            "sticker": {"sticker": sized | still},
        }
        return self.send(**content[kind], **extra)

    def unread(self):
        return [
            message
            for message in self.api.sent
            if message.chat == self.chat
            and message.id not in self._read
            and "⏳" not in message.text[:1]
        ]

    async def reads(self):
        message = (await self.api.until(self.unread))[0]
        self._read.add(message.id)
        return message

    async def says(self, text):
        self.send(text=text)
        return await self.reads()

    async def shows(self, data, kind="photo"):
        """The answer to a file, less the findings and drawings that come before a clip's."""
        self.upload(data, kind)
        while True:
            message = await self.reads()
            is_card = message.buttons or "<b>" in message.call.get("caption", "")
            if is_card or message.method != "sendPhoto":
                return message

    def press(self, message, which, data=None):
        query = str(next(self.api.ids))
        self.api.push(
            callback_query={
                "id": query,
                "from": self.user,
                "chat_instance": "1",
                "data": data or message.action(which),
                "message": message_json(message.id, message.chat, message.topic),
            }
        )
        return query

    async def taps(self, message, which, data=None):
        """Returns the toast."""
        query = self.press(message, which, data)
        await self.api.until(lambda: query in self.api.toasts)
        return self.api.toasts[query]

    async def changes(self, message, which):
        """Tap, and wait until the message has been rewritten."""
        before = message.text, message.buttons
        await self.taps(message, which)
        await self.api.until(lambda: (message.text, message.buttons) != before)
        return message
