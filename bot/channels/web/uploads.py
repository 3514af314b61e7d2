"""Receives the API's form as a stream, and makes its file a job."""

import asyncio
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


async def submit(request: web.Request, service: Service) -> tuple[int, str]:
    """The job, and the name that the sender gave the file."""
    await asyncio.to_thread(service.media.check)
    path, job_id = service.media.incoming(), None
    try:
        name = await _receive(request, path)
        await request.config_dict[ALLOWANCE].take(request, 1)
        await asyncio.to_thread(flush, path, path.parent)
        outcome = await service.handle(incoming(request, Upload(path.name)))
        if (job_id := outcome.job_id) is None:
            raise Rejection(429, outcome.refusal or "")
        return job_id, name
    finally:
        if job_id is None:
            path.unlink(missing_ok=True)


async def _receive(request: web.Request, path: Path) -> str:
    if (request.content_length or 0) > limits.MAX_BYTES + _FORM_OVERHEAD:
        raise Rejection(413, str(too_many_bytes()))
    name = None
    try:
        if request.content_type == "multipart/form-data":
            async for part in await request.multipart():
                if isinstance(part, BodyPartReader) and part.name == "file":
                    if name is not None:
                        raise Rejection(400, "Too many files: send one at a time.")
                    name = (part.filename or "").encode(errors="replace").decode()
                    await _save(part, path)
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        raise Rejection(400, "The form is damaged or cut short.") from error
    if name is None:
        raise Rejection(400, "Send a multipart form with the photo or clip in the field `file`.")
    return name


async def _save(part: BodyPartReader, path: Path) -> None:
    with path.open("wb") as file:
        while chunk := await part.read_chunk(2**18):
            file.write(chunk)
            if file.tell() > limits.MAX_BYTES:
                raise Rejection(413, str(too_many_bytes()))
