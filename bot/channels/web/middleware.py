"""Turns whatever is wrong with a request into a JSON error, and ends those that stall."""

import asyncio
import json

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from bot.channels.web.access import Rejection
from bot.jobs.service import cannot_store_yet

STALL_SECONDS = 30.0
STALL_BYTES = 1000
"""A body that grows by less than this in STALL_SECONDS has stalled."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Rejection as rejection:
        return _error(rejection.status, rejection.sentence)
    except web.HTTPClientError as error:
        return _error(error.status, f"{error.reason}.")
    except (web.RequestPayloadError, HttpProcessingError, ConnectionResetError):
        # Nothing more can be read from this connection, and aiohttp must not try to.
        request.content.feed_eof()
        response = _error(400, "The request's body is damaged or cut short.")
        response.force_close()
        return response
    except Exception as error:
        if not cannot_store_yet(error):
            raise
        return _error(507, "The server cannot store anything just now. Try again later.")


@web.middleware
async def end_stalled(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A slow upload may take as long as it needs, but one that has stopped is dropped."""
    if request.content.is_eof():
        return await handler(request)

    async def watch() -> None:
        while True:
            before = request.content.total_bytes
            await asyncio.sleep(STALL_SECONDS)
            if request.content.is_eof():
                return
            if request.content.total_bytes - before < STALL_BYTES:
                deadline.reschedule(0)
                return

    watcher = asyncio.create_task(watch())
    try:
        async with asyncio.timeout(None) as deadline:
            return await handler(request)
    except TimeoutError:
        if not deadline.expired():
            raise
        raise Rejection(408, "The upload stalled. Send it again.") from None
    finally:
        watcher.cancel()


async def add_security_headers(_request: web.Request, response: web.StreamResponse) -> None:
    """A handler that needs another policy sets its own."""
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _error(status: int, sentence: str) -> web.Response:
    body = json.dumps({"error": sentence}, ensure_ascii=False)
    return web.json_response(text=body, status=status)
