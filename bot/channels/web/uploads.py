"""Receives the API's form as a stream, and makes each file in it a job."""

import asyncio
import secrets
from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from bot.channels.web.access import Rejection, incoming
from bot.channels.web.allowance import ALLOWANCE
from bot.chat.messages import Upload
from bot.jobs.service import Service
from inference.files import flush
from inference.media import limits
from inference.media.kinds import too_many_bytes

_FORM_OVERHEAD = 100_000


async def submit(request: web.Request, service: Service, most: int) -> dict[int, str]:
    """The names that the sender gave the files, by job. Several files are one album."""
    waiting: dict[Path, str] = {}
    accepted = {}
    await asyncio.to_thread(service.media.check)
    try:
        await _receive(request, service, waiting, most)
        await request.config_dict[ALLOWANCE].take(request, len(waiting))
        await asyncio.to_thread(flush, *waiting, next(iter(waiting)).parent)
        album = secrets.token_hex(8) if len(waiting) > 1 else None
        for path in list(waiting):
            outcome = await service.handle(incoming(request, Upload(path.name, album)))
            if outcome.job_id is None:
                raise Rejection(429, outcome.refusal or "")
            accepted[outcome.job_id] = waiting.pop(path)
    finally:
        for path in waiting:
            path.unlink(missing_ok=True)
    return accepted


async def _receive(
    request: web.Request, service: Service, names: dict[Path, str], most: int
) -> None:
    if (request.content_length or 0) > limits.MAX_BYTES + _FORM_OVERHEAD:
        raise Rejection(413, str(too_many_bytes()))
    try:
        if request.content_type == "multipart/form-data":
            async for part in await request.multipart():
                if isinstance(part, BodyPartReader) and part.name == "file":
                    if len(names) == most:
                        raise Rejection(400, f"Too many files: send at most {most} at a time.")
                    path = service.media.incoming()
                    names[path] = (part.filename or "").encode(errors="replace").decode()
                    await _save(part, path)
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        raise Rejection(400, "The form is damaged or cut short.") from error
    if not names:
        raise Rejection(400, "Send a multipart form with the photo or clip in the field `file`.")


async def _save(part: BodyPartReader, path: Path) -> None:
    with path.open("wb") as file:
        while chunk := await part.read_chunk(2**18):
            file.write(chunk)
            if file.tell() > limits.MAX_BYTES:
                raise Rejection(413, str(too_many_bytes()))
