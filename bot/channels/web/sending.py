"""Takes what the page sends: a tap, a text, a place, a language, or files that have arrived.

On a poor signal a reply gets lost and the page sends again, so each thing has an idempotency key.
"""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Annotated

from aiohttp import web
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from bot.channels.web.access import Rejection, incoming
from bot.channels.web.pieces import Key, SentFile
from bot.channels.web.visitors import visitor
from bot.chat.context import Context
from bot.chat.conversation import Outcome, converse
from bot.chat.messages import Content, Incoming, Place, Stray, Tap, Text, Upload
from bot.content.language import supported
from bot.jobs.service import Service
from inference.files import flush
from storage import farmers, receipts

ALBUM_FILES = 10
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


class Said(BaseModel, extra="forbid"):
    key: Key | None = None
    text: Annotated[str, Field(max_length=4096)] | None = None
    tap: Annotated[str, Field(max_length=64)] | None = None
    message: Annotated[str, Field(pattern=r"^[0-9]{1,15}$", coerce_numbers_to_str=True)] | None = (
        None
    )
    place: tuple[Latitude, Longitude] | None = None
    language: Annotated[str | None, AfterValidator(supported)] = None
    files: Annotated[list[SentFile], Field(max_length=ALBUM_FILES)] = []

    def content(self) -> Content:
        if self.tap:
            return Tap(self.tap, self.message)
        if self.place:
            return Place(*self.place)
        return Text(self.text.strip()) if self.text else Stray()


class Sending:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def take(self, request: web.Request) -> web.Response:
        farmer = await visitor(request, self._service)
        try:
            said = Said.model_validate_json(await request.read())
        except ValidationError:
            raise Rejection(400, "Send JSON with `text`, `tap`, `place` or `files`.") from None
        outcome = Outcome()
        if said.files:
            await self._take_files(request, farmer.id, said.files)
        elif said.language:
            chosen = {"language": said.language, "language_chosen": True}
            await self._service.store.write(lambda db: farmers.update(db, farmer.id, **chosen))
        else:
            once = partial(_converse_once, farmer_id=farmer.id, key=said.key)
            outcome = await self._service.handle(incoming(request, said.content()), answer=once)
        return web.json_response({"toast": outcome.toast, "erased": bool(outcome.erased_farmer)})

    async def _take_files(
        self, request: web.Request, farmer_id: int, files: list[SentFile]
    ) -> None:
        """Several files are one album. Those that a refusal leaves over wait for another try."""
        paths = [file.path(self._service.media, farmer_id) for file in files]
        await asyncio.to_thread(flush, *(x for x in paths if x.exists()), paths[0].parent)
        album = files[0].key if len(files) > 1 else None
        arrival = incoming(request, Upload("", album))
        refusal = await self._service.transact(
            partial(_accept, arrival=arrival, farmer_id=farmer_id, files=files, album=album)
        )
        if refusal:
            raise Rejection(429, refusal)


def _converse_once(context: Context, said: Incoming, farmer_id: int, key: str | None) -> Outcome:
    if key and receipts.exists(context.db, farmer_id, key):
        return Outcome()
    if key:
        receipts.add(context.db, farmer_id, key)
    return converse(context, said)


def _accept(
    context: Context, arrival: Incoming, farmer_id: int, files: list[SentFile], album: str | None
) -> str | None:
    """Makes a job of each file that is not one yet. Returns the refusal, if there is one."""
    for file in files:
        if receipts.exists(context.db, farmer_id, file.key):
            continue
        path = file.path(context.media, farmer_id)
        if not path.exists() or path.stat().st_size < file.size:
            raise Rejection(409, "A file has not arrived whole.")
        outcome = converse(context, replace(arrival, content=Upload(path.name, album)))
        if outcome.job_id is None:
            return outcome.refusal
        receipts.add(context.db, farmer_id, file.key)
    return None
