"""Receives the page's files piece by piece, so that an upload goes on after the line drops."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from bot.channels.web.access import Rejection
from bot.channels.web.allowance import ALLOWANCE
from bot.channels.web.visitors import visitor
from bot.jobs.service import Service
from inference.media import limits
from inference.media.kinds import too_many_bytes
from storage import receipts
from storage.media import Media

Key = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
"""Made at random by the page, for each file and for each thing that it says."""


class SentFile(BaseModel):
    key: Key
    size: Annotated[int, Field(ge=0, lt=2**53)]

    def path(self, media: Media, farmer_id: int) -> Path:
        return media.incoming(f"{farmer_id}-{self.key}-{self.size}.part")


class _Piece(SentFile):
    offset: Annotated[int, Field(ge=0)] = 0


class Pieces:
    """Every answer says how many bytes of the file are here, which is where to go on from."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def progress(self, request: web.Request) -> web.Response:
        piece, path, accepted = await self._find(request)
        return _received(piece.size if accepted else _size_of(path))

    async def receive(self, request: web.Request) -> web.Response:
        piece, path, accepted = await self._find(request)
        if accepted:
            return _received(piece.size)
        if piece.offset > _size_of(path):
            return _received(_size_of(path))
        if not path.exists():
            await asyncio.to_thread(self._service.media.check)
            await request.config_dict[ALLOWANCE].take(request, 1)
            path.touch()
        # Not appended: a request that the page gave up on may still be writing the same bytes.
        with path.open("r+b", buffering=0) as file:
            file.seek(piece.offset)
            async for chunk in request.content.iter_any():
                if file.tell() + len(chunk) > piece.size:
                    raise Rejection(400, "The file is longer than its `size`.")
                file.write(chunk)
            return _received(file.seek(0, os.SEEK_END))

    async def withdraw(self, request: web.Request) -> web.Response:
        _piece, path, accepted = await self._find(request)
        if not accepted:
            path.unlink(missing_ok=True)
        return _received(0)

    async def _find(self, request: web.Request) -> tuple[_Piece, Path, bool]:
        """The piece, where its file waits, and whether that has become a job already."""
        try:
            piece = _Piece.model_validate({**request.query, **request.match_info})
        except ValidationError:
            raise Rejection(400, "An upload needs its key, `size` and `offset`.") from None
        if piece.size > limits.MAX_BYTES:
            raise Rejection(413, str(too_many_bytes()))
        farmer = await visitor(request, self._service)
        accepted = await self._service.store.read(receipts.exists, farmer.id, piece.key)
        return piece, piece.path(self._service.media, farmer.id), accepted


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _received(count: int) -> web.Response:
    return web.json_response({"received": count}, headers={"Cache-Control": "no-store"})
