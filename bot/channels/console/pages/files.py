"""Farmers' photos, clips and voice notes."""

import asyncio
import io
from pathlib import Path

from aiohttp import web
from PIL import Image

from bot.channels.console.visit import Routes, Visit

SMALL_SIDE = 400
_STEM = r"[0-9]{1,15}/[0-9a-f]{32}(?:\.[a-z]{1,8})?"
routes = Routes("expert")


@routes.get(rf"/media/{{name:{_STEM}\.(?:jpg|mp4|ogg|m4a|mp3)}}")
async def whole(visit: Visit) -> web.FileResponse:
    return web.FileResponse(_path(visit))


@routes.get(rf"/small/{{name:{_STEM}\.jpg}}")
async def small(visit: Visit) -> web.Response:
    return web.Response(
        body=await asyncio.to_thread(_shrunk, _path(visit)), content_type="image/jpeg"
    )


def _path(visit: Visit) -> Path:
    if not (path := visit.service.media.path(visit.request.match_info["name"])).is_file():
        raise web.HTTPNotFound
    return path


def _shrunk(path: Path) -> bytes:
    with Image.open(path) as image:
        image.thumbnail((SMALL_SIDE, SMALL_SIDE), reducing_gap=1)
        image.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()
