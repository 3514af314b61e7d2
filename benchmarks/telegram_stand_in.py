"""Just enough of the Bot API to time an answer, without the checks that the tests make."""

import asyncio
import itertools
from collections import defaultdict, deque
from typing import Any, Self

from aiohttp import web

TOKEN = "1:benchmark"
_BOT = {"id": 1, "is_bot": True, "first_name": "A", "username": "a_bot"}
Json = dict[str, Any]


class TelegramStandIn:
    def __init__(self) -> None:
        self._updates: asyncio.Queue[Json] = asyncio.Queue()
        self._askers: dict[int, deque[asyncio.Future[None]]] = defaultdict(deque)
        self._files: dict[str, bytes] = {}
        self._ids = itertools.count(1)
        self.unasked = 0
        """Answers beyond those that were asked for."""

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/bot{token}/{method}", self._call)
        app.router.add_get("/file/bot{token}/{name}", self._download)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def show(self, *files: bytes, farmer: int = 1) -> None:
        """Several files are an album. Like the rest, it returns once answered."""
        album = {"media_group_id": str(next(self._ids))} if len(files) > 1 else {}
        for file in files:
            self._files[name := str(next(self._ids))] = file
            document = {"file_id": name, "file_unique_id": name}
            self._push(message=_message(farmer) | album | {"document": document})
        await self._answer(farmer)

    async def say(self, text: str, farmer: int = 1) -> None:
        self._push(message=_message(farmer) | {"text": text})
        await self._answer(farmer)

    async def tap(self, action: str, farmer: int = 1) -> None:
        message = _message(farmer)
        query = {"id": "1", "from": message["from"], "chat_instance": "1", "message": message}
        self._push(callback_query=query | {"data": action})
        await self._answer(farmer)

    def _push(self, **update: Json) -> None:
        self._updates.put_nowait({"update_id": next(self._ids), **update})

    def _answer(self, farmer: int) -> asyncio.Future[None]:
        self._askers[farmer].append(answer := asyncio.Future[None]())
        return answer

    async def _poll(self) -> list[Json]:
        try:
            async with asyncio.timeout(10):  # Well before the client would give up on it.
                first = await self._updates.get()
        except TimeoutError:
            return []
        return [first, *(self._updates.get_nowait() for _ in range(min(99, self._updates.qsize())))]

    async def _download(self, request: web.Request) -> web.Response:
        return web.Response(body=self._files[request.match_info["name"]])

    async def _call(self, request: web.Request) -> web.Response:
        call, result = await request.post(), object()
        match request.match_info["method"]:
            case "getUpdates":
                result = await self._poll()
            case "getMe":
                result = _BOT
            case "getFile":
                result = dict.fromkeys(("file_id", "file_unique_id", "file_path"), call["file_id"])
            case _:
                result = _message(1)
        # Only an answer has buttons or a title.
        if "reply_markup" in call or "<b>" in str(call.get("caption") or call.get("text")):
            askers = self._askers[int(str(call["chat_id"]))]
            self.unasked += not askers
            if askers:
                askers.popleft().set_result(None)
        return web.json_response({"ok": True, "result": result})


def _message(farmer: int) -> Json:
    person = {"id": farmer, "is_bot": False, "first_name": "A"}
    return {"message_id": 1, "date": 1, "chat": {"id": farmer, "type": "private"}, "from": person}
