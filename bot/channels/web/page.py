"""The page's side of the conversation: it reads its outbox, and sends taps, text and files."""

import asyncio
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from bot.channels.web import uploads
from bot.channels.web.access import Rejection, identify_browser, incoming, sender
from bot.chat import pictures
from bot.chat.context import WEB, Context
from bot.chat.conversation import converse
from bot.chat.handlers import welcome
from bot.chat.messages import Content, Incoming, Message, Place, Stray, Tap, Text
from bot.chat.routes import TYPED_ANSWERS
from bot.content.language import _, speaking
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from storage import farmers, jobs, outbox
from storage.farmers import Farmer

STATIC = Path(__file__).with_name("static")
KEPT_MESSAGES = 60
ALBUM_FILES = 10
WAIT_SECONDS = 25


class Said(BaseModel, extra="forbid"):
    text: Annotated[str, Field(max_length=4096)] | None = None
    tap: Annotated[str, Field(max_length=64)] | None = None
    message: Annotated[str, Field(max_length=20, coerce_numbers_to_str=True)] | None = None
    place: (
        tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]
        | None
    ) = None

    def content(self) -> Content:
        if self.tap:
            return Tap(self.tap, self.message)
        if self.place:
            return Place(*self.place)
        return Text(self.text.strip()) if self.text else Stray()


class Page:
    def __init__(self, service: Service, executors: Executors) -> None:
        self._service = service
        self._executors = executors
        self._closing = asyncio.Event()

    async def index(self, request: web.Request) -> web.StreamResponse:
        response = web.FileResponse(STATIC / "index.html", headers={"Cache-Control": "no-cache"})
        identify_browser(request, response)
        return response

    async def messages(self, request: web.Request) -> web.Response:
        """Messages after the one given. With `wait`, holds on until there is something to show."""
        after = request.query.get("after", "0")
        if not after.isdecimal() or len(after) > 15:
            raise Rejection(400, "`after` must be a message's id.")
        store, farmer = self._service.store, await self._visitor(request)
        loop = asyncio.get_running_loop()
        began = loop.time()
        while True:
            change = store.next_change()
            entries = await store.read(outbox.of_farmer, farmer.id, int(after))
            busy = await store.read(jobs.pending_ids, farmer.id)
            left = began + (0.7 if busy else WAIT_SECONDS) - loop.time()
            if entries or left <= 0 or "wait" not in request.query or self._closing.is_set():
                break
            with suppress(TimeoutError):
                await asyncio.wait_for(change.wait(), min(left, 1))
        for entry in (await store.read(outbox.of_farmer, farmer.id))[:-KEPT_MESSAGES]:
            await self._service.discard(entry)
        farmer = await self._visitor(request)
        for entry in entries[-KEPT_MESSAGES:]:
            attachment = Message.model_validate_json(entry.message).attachment
            await asyncio.to_thread(pictures.prepare, self._service.media, attachment)
        shares = [self._executors.clips.progress(job_id) for job_id in busy]
        return web.json_response(
            {
                "farmer": farmer.id,
                "language": farmer.language,
                "words": _words(farmer.language),
                "expects_text": (farmer.awaiting or "").partition(" ")[0] in TYPED_ANSWERS,
                "busy": bool(busy),
                "progress": next(filter(None, shares), None),
                "messages": [
                    {"id": str(x.id), "replaces": x.envelope.replaces} | json.loads(x.message)
                    for x in entries[-KEPT_MESSAGES:]
                ],
            },
            headers={"Cache-Control": "no-store"},
        )

    async def say(self, request: web.Request) -> web.Response:
        await self._visitor(request)
        try:
            said = Said.model_validate_json(await request.read())
        except ValidationError:
            raise Rejection(400, "Send JSON with `text`, `tap` or `place`.") from None
        outcome = await self._service.handle(incoming(request, said.content()))
        return web.json_response({"toast": outcome.toast, "erased": bool(outcome.erased_farmer)})

    async def upload(self, request: web.Request) -> web.Response:
        await self._visitor(request)
        await uploads.submit(request, self._service, most=ALBUM_FILES)
        return web.json_response({}, status=202)

    async def close(self, _app: web.Application) -> None:
        self._closing.set()

    async def _visitor(self, request: web.Request) -> Farmer:
        if sender(request)[0] != WEB:
            raise Rejection(403, "This page needs its cookie. Allow cookies and open it again.")
        store = self._service.store
        if not await store.read(farmers.find, *sender(request)):
            await self._service.transact(
                partial(_greet, newcomer=incoming(request, Text("/start")))
            )
        farmer = await store.read(farmers.find, *sender(request))
        assert farmer
        return farmer


def _greet(context: Context, newcomer: Incoming) -> None:
    if not farmers.find(context.db, newcomer.channel, newcomer.account):
        converse(context, newcomer)


def _words(language: str) -> dict[str, Any]:
    with speaking(language):
        return {
            "camera": _("Take a photo"),
            "film": _("Film"),
            "choose": _("Choose"),
            "report": _("Report"),
            "menu": _("Menu"),
            "type": _("Type here"),
            "send": _("Send"),
            "sending": _("Sending…"),
            "working": _("Looking at it…"),
            "offline": _("No connection. Please try again."),
            "erased": _("All your data is erased."),
            "noLocation": _(
                "This browser will not give your location. Type it, like 23.81, 90.41."
            ),
            "commands": {name: _(words) for name, words in welcome.commands_for(None).items()},
        }
