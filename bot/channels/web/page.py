"""What the page reads: its HTML, and its farmer's outbox."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError
from sqlite_utils import Database

from bot.channels.web import assets
from bot.channels.web.access import Rejection, browser_language, identify_browser, sender
from bot.channels.web.visitors import visitor
from bot.channels.web.words import page_words
from bot.chat.context import WEB
from bot.chat.messages import Message
from bot.chat.routes import TYPED_ANSWERS
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from storage import farmers, jobs, outbox
from storage.farmers import Farmer
from storage.outbox import OutboxEntry

KEPT_MESSAGES = 60
WAIT_SECONDS = 25
PROGRESS_SECONDS = 0.7
"""How often a clip's progress is told."""
Id = Annotated[int, Field(ge=0, lt=2**53)]


class Shown(BaseModel):
    """What the page shows already. With `wait`, it is answered once there is more to show."""

    farmer: Id = 0
    after: Id = 0
    language: str | None = None
    busy: bool = False
    wait: bool = False


@dataclass(frozen=True)
class _State:
    farmer: Farmer
    entries: list[OutboxEntry]
    pending_jobs: list[int]

    def differs_from(self, shown: Shown) -> bool:
        newest = self.entries[-1].id if self.entries else 0
        current = (self.farmer.id, self.farmer.language, newest, bool(self.pending_jobs))
        return current != (shown.farmer, shown.language, shown.after, shown.busy)


class Page:
    def __init__(self, service: Service, executors: Executors) -> None:
        self._service = service
        self._executors = executors
        self._closing = asyncio.Event()

    async def index(self, request: web.Request) -> web.Response:
        farmer = await self._service.store.read(farmers.find, *sender(request))
        language = farmer.language if farmer else browser_language(request) or "en"
        response = assets.render("index.html", language)
        identify_browser(request, response)
        return response

    async def messages(self, request: web.Request) -> web.Response:
        try:
            shown = Shown.model_validate(dict(request.query))
        except ValidationError:
            raise Rejection(400, "`after` and `farmer` must be ids.") from None
        state = await self._next_state(request, shown)
        farmer, kept = state.farmer, state.entries[-KEPT_MESSAGES:]
        for entry in state.entries[:-KEPT_MESSAGES]:
            await self._service.discard(entry)
        # After an erasure the same cookie is a new farmer, who has seen nothing.
        replaced = shown.farmer not in (0, farmer.id)
        erased = replaced and shown.farmer in await self._service.store.read(farmers.forgotten)
        response = web.json_response(
            {
                "farmer": farmer.id,
                "erased": erased,
                "language": farmer.language,
                "words": None if shown.language == farmer.language else page_words(farmer.language),
                "expects_text": (farmer.awaiting or "").partition(" ")[0] in TYPED_ANSWERS,
                "busy": bool(state.pending_jobs),
                "progress": self._progress(state),
                "kept": [x.id for x in kept],
                "messages": [_as_json(x) for x in kept if replaced or x.id > shown.after],
            },
            headers={"Cache-Control": "no-store"},
        )
        response.enable_compression()
        if not shown.wait:  # An installed page may never ask for its HTML again.
            identify_browser(request, response)
        return response

    async def close(self, _app: web.Application) -> None:
        self._closing.set()

    async def _next_state(self, request: web.Request, shown: Shown) -> _State:
        store, loop = self._service.store, asyncio.get_running_loop()
        began = loop.time()
        while True:
            change = store.next_change()
            state = await store.read(_read_state, await visitor(request, self._service))
            patience = PROGRESS_SECONDS if self._progress(state) else WAIT_SECONDS
            left = began + patience - loop.time()
            if not shown.wait or state.differs_from(shown) or left <= 0 or self._closing.is_set():
                return state
            with suppress(TimeoutError):
                await asyncio.wait_for(change.wait(), min(left, 1))

    def _progress(self, state: _State) -> float | None:
        return next(filter(None, map(self._executors.clips.progress, state.pending_jobs)), None)


def _as_json(entry: OutboxEntry) -> dict[str, Any]:
    message = Message.model_validate_json(entry.message)
    shown = message.model_dump(exclude_defaults=True, exclude={"attachment": {"drawing"}})
    return {"id": entry.id, "replaces": entry.envelope.replaces} | shown


def _read_state(db: Database, farmer: Farmer) -> _State:
    entries = [x for x in outbox.of_farmer(db, farmer.id) if x.envelope.channel == WEB]
    return _State(farmer, entries, jobs.pending_ids(db, farmer.id))
