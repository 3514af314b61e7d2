"""`paddyscan serve`: starts every part, and stops them in order."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from filelock import FileLock, Timeout

from bot.channels.console.app import make_console
from bot.channels.telegram.channel import TelegramChannel
from bot.channels.web.access import WEBHOOK_PATH
from bot.channels.web.app import make_app
from bot.channels.web.phone_link import show_phone_link
from bot.chat import team
from bot.chat.context import TELEGRAM
from bot.config.settings import Settings, is_loopback
from bot.content.overrides import Follower
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from bot.jobs.stopping import DRAIN_SECONDS, stop_signal
from bot.jobs.worker import Worker
from bot.server.restoring import swap_in
from bot.server.schedule import run_chores
from bot.server.watchdog import watch_health, watch_models
from inference.errors import InputError
from storage import backups, state
from storage.database import is_damage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    service: Service
    port: int
    failure: asyncio.Future[None]
    """Gets the error of a part that cannot go on."""


async def serve(settings: Settings) -> None:
    stop, executors = stop_signal(), Executors.of(settings)
    try:
        with _claimed(settings):
            while not stop.is_set():  # It starts over after a restore.
                async with _parts(settings, executors, DRAIN_SECONDS) as server:
                    while not (stop.is_set() or backups.staged(settings.data)):
                        with suppress(TimeoutError):
                            await asyncio.wait_for(asyncio.shield(server.failure), 0.2)
    finally:
        await executors.stop()


@asynccontextmanager
async def running(
    settings: Settings, executors: Executors, drain_seconds: float = DRAIN_SECONDS
) -> AsyncIterator[Running]:
    """One run of the server, for a caller that decides when it ends."""
    with _claimed(settings):
        async with _parts(settings, executors, drain_seconds) as server:
            yield server


@asynccontextmanager
async def _parts(
    settings: Settings, executors: Executors, drain_seconds: float
) -> AsyncIterator[Running]:
    if settings.key is None and (settings.webhook_url or not is_loopback(settings.host)):
        place = "this server" if settings.webhook_url else settings.host
        raise InputError(f"Other devices can reach {place}, so set PADDYSCAN_KEY to a long secret.")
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

        swap_in(settings)
        (content := Follower(settings.data / "content")).refresh()
        service = await _open(settings, stack)
        telegram = TelegramChannel(service) if settings.telegram_token else None
        if telegram:
            stack.push_async_callback(telegram.close, drain_seconds)
            keep_running(telegram.sender.run())
        worker = Worker(service, executors, {TELEGRAM: telegram} if telegram else {})
        stack.push_async_callback(worker.tasks.drain, drain_seconds)
        keep_running(worker.run())
        keep_running(service.eraser.run())
        keep_running(watch_health(service, executors))
        keep_running(watch_models(service))
        keep_running(run_chores(service, content))
        app = make_app(service, executors)
        app.add_subapp("/admin", make_console(service))
        if telegram and settings.webhook_url:
            app.router.add_post(WEBHOOK_PATH, telegram.inbox.receive)
        port = await _listen(app, settings, stack, drain_seconds)
        await service.store.write(state.put, team.LISTENING_PORT, port)
        keep_running(_announce_when_ready(executors, settings, port))
        if telegram:
            keep_running(telegram.run())
        yield Running(service, port, failure)


def _claimed(settings: Settings) -> AbstractContextManager[object]:
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return FileLock(settings.serve_lock).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another paddyscan is already serving {settings.data}.") from None


async def _open(settings: Settings, stack: AsyncExitStack) -> Service:
    try:
        service = Service(settings)
        stack.callback(service.store.close)
        await service.tidy()
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from error
    except sqlite3.DatabaseError as error:
        cure = " Run `paddyscan restore`." if is_damage(error) else ""
        raise InputError(f"Cannot use {settings.database}: {error}.{cure}") from error
    return service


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


async def _announce_when_ready(executors: Executors, settings: Settings, port: int) -> None:
    log.info("Waiting for a worker." if settings.broker else "Loading the models.")
    await executors.start()
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("Ready at http://%s:%s", host, port)
    show_phone_link(settings, port)
