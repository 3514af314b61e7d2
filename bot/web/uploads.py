"""Receives a file as a stream and makes it a job."""

from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from bot.chat.messages import Upload
from bot.service import Service
from bot.web.access import Rejection, incoming
from inference.media import limits
from inference.media.kinds import too_many_bytes

_FORM_OVERHEAD = 100_000


async def submit(
    request: web.Request, service: Service, album: str | None = None
) -> tuple[int, str]:
    """The new job's id and the name that the sender gave the file."""
    path = service.media.incoming()
    try:
        name = await _receive(request, path)
        outcome = await service.handle(incoming(request, Upload(path.name, album)))
        if outcome.job_id is None:
            raise Rejection(429, outcome.refusal or "")
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return outcome.job_id, name


async def _receive(request: web.Request, path: Path) -> str:
    if (request.content_length or 0) > limits.MAX_BYTES + _FORM_OVERHEAD:
        raise Rejection(413, str(too_many_bytes()))
    try:
        if request.content_type == "multipart/form-data":
            async for part in await request.multipart():
                if isinstance(part, BodyPartReader) and part.name == "file":
                    await _save(part, path)
                    return (part.filename or "").encode(errors="replace").decode()
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        raise Rejection(400, "The form is damaged or cut short.") from error
    raise Rejection(400, "Send a multipart form with the photo or clip in the field `file`.")


async def _save(part: BodyPartReader, path: Path) -> None:
    with path.open("wb") as file:
        while chunk := await part.read_chunk(2**18):
            file.write(chunk)
            if file.tell() > limits.MAX_BYTES:
                raise Rejection(413, str(too_many_bytes()))
