"""Serves farmers' pictures, clips and exports."""

import asyncio

from aiohttp import web

from bot.channels.web.access import sender
from bot.chat import pictures
from bot.chat.context import API
from bot.chat.messages import Message
from bot.jobs.service import Service
from storage import farmers, outbox


async def serve(service: Service, request: web.Request) -> web.StreamResponse:
    """A browser's files are for it alone; a program's, for whoever it gives the link to."""
    name = request.match_info["stem"] + request.match_info["ending"]
    for account in (sender(request), (API, API)):
        owner = await service.store.read(farmers.find, *account)
        folders = await service.store.read(farmers.account_ids, owner.id) if owner else []
        if owner and name.partition("/")[0] in map(str, folders):
            path = service.media.path(name)
            if not path.exists():
                await _draw(service, owner.id, name)
            if path.is_file():
                # The browser's own cache would outlive an erasure.
                return web.FileResponse(path, headers={"Cache-Control": "no-store"})
    raise web.HTTPNotFound


async def _draw(service: Service, farmer_id: int, name: str) -> None:
    """A message's picture is drawn when it is asked for, so that the words do not wait for it."""
    for entry in await service.store.read(outbox.of_farmer, farmer_id):
        attachment = Message.model_validate_json(entry.message).attachment
        if attachment and attachment.name == name:
            await asyncio.to_thread(pictures.prepare, service.media, attachment)
            return
