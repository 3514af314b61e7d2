"""Just enough of the Bot API to time an answer, without the checks that the tests make."""

import asyncio
from typing import Any, Self

from aiohttp import web

TOKEN = "1:benchmark"
_PERSON = {"id": 1, "is_bot": False, "first_name": "A", "username": "a_bot"}
_MESSAGE = {"message_id": 1, "date": 1, "chat": {"id": 1, "type": "private"}, "from": _PERSON}


class TelegramStandIn:
    def __init__(self) -> None:
        self._updates: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._answered = asyncio.Event()
        self._file = b""
        self._sent = 0

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**27)
        app.add_routes(
            [
                web.post("/bot{token}/{method}", self._call),
                web.get("/file/{path:.*}", self._download),
            ]
        )
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def ask(self, file: bytes) -> None:
        """Returns once the answer with its buttons has arrived."""
        self._file, self._sent = file, self._sent + 1
        self._answered.clear()
        message = _MESSAGE | {"document": {"file_id": "a", "file_unique_id": "a"}}
        await self._updates.put({"update_id": self._sent, "message": message})
        await self._answered.wait()

    async def _download(self, _request: web.Request) -> web.Response:
        return web.Response(body=self._file)

    async def _call(self, request: web.Request) -> web.Response:
        call, result = await request.post(), object()
        match request.match_info["method"]:
            case "getUpdates":
                result = [await self._updates.get()]
            case "getMe":
                result = _PERSON
            case "getFile":
                result = {"file_id": "a", "file_unique_id": "a", "file_path": "a"}
            case _:
                result = _MESSAGE
        if "reply_markup" in call:
            self._answered.set()
        return web.json_response({"ok": True, "result": result})
