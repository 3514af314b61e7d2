"""`paddyscan serve`: starts every part, and stops them in order."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from filelock import FileLock, Timeout

from bot.chat.turn import TELEGRAM
from bot.lanes import Lanes
from bot.schedule import start_scheduler
from bot.service import Service
from bot.settings import Settings, is_loopback
from bot.telegram.channel import TelegramChannel
from bot.web.app import make_app
from bot.worker import Worker
from inference.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    service: Service
    port: int
    failure: asyncio.Future[None]
    """Gets the error of a part that cannot go on."""


async def serve(settings: Settings) -> None:
    stop = asyncio.get_running_loop().create_future()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.cancel)
    lanes = Lanes(settings)
    try:
        async with running(settings, lanes) as server:
            await asyncio.wait([stop, server.failure], return_when=asyncio.FIRST_COMPLETED)
            if server.failure.done():
                server.failure.result()
    finally:
        lanes.stop()


@asynccontextmanager
async def running(
    settings: Settings, lanes: Lanes, drain_seconds: float = 20
) -> AsyncIterator[Running]:
    if not is_loopback(settings.host) and settings.key is None:
        raise InputError(
            f"Other devices can reach {settings.host}, so set PADDYSCAN_KEY to a long secret."
        )
    failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    # Parts stop in the reverse of this order: first intake, then scans, then replies.
    async with AsyncExitStack() as stack:

        def keep_running(part: Coroutine[Any, Any, None]) -> None:
            def report(task: asyncio.Task[None]) -> None:
                if not task.cancelled() and (error := task.exception()) and not failure.done():
                    failure.set_exception(error)

            task = asyncio.create_task(part)
            task.add_done_callback(report)
            stack.callback(task.cancel)

        _claim_data_folder(settings, stack)
        service = Service(settings)
        stack.callback(service.store.close)
        await service.tidy()
        telegram = TelegramChannel(service) if settings.telegram_token else None
        if telegram:
            stack.push_async_callback(telegram.close, drain_seconds)
            keep_running(telegram.sender.run())
        worker = Worker(service, lanes, {TELEGRAM: telegram} if telegram else {})
        stack.push_async_callback(worker.tasks.drain, drain_seconds)
        keep_running(worker.run())
        stack.callback((await start_scheduler(service)).shutdown)
        port = await _listen(make_app(service, lanes), settings, stack, drain_seconds)
        keep_running(_announce_when_ready(lanes, settings.host, port))
        if telegram:
            keep_running(telegram.poll())
        yield Running(service, port, failure)


def _claim_data_folder(settings: Settings, stack: AsyncExitStack) -> None:
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        stack.enter_context(FileLock(settings.data / "serve.lock", blocking=False))
    except Timeout:
        raise InputError(f"Another paddyscan is already serving {settings.data}.") from None


async def _listen(
    app: web.Application, settings: Settings, stack: AsyncExitStack, drain_seconds: float
) -> int:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=drain_seconds)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, settings.host, settings.port).start()
    except OSError as error:
        place = f"{settings.host}:{settings.port} (PADDYSCAN_HOST, PADDYSCAN_PORT)"
        raise InputError(f"Cannot listen on {place}: {error.strerror}.") from error
    return int(runner.addresses[0][1])


async def _announce_when_ready(lanes: Lanes, host: str, port: int) -> None:
    log.info("Loading the models.")
    await lanes.start()
    log.info("Ready at http://%s:%s", f"[{host}]" if ":" in host else host, port)
