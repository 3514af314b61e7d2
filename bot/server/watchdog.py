"""Tells the admins when scans cannot be answered or a model is damaged, and when that is over."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from telegram.error import TelegramError

from bot.channels.telegram.client import make_bot
from bot.chat.context import Context
from bot.chat.messages import Message
from bot.config.settings import Settings
from bot.content.language import _
from bot.jobs import health
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service, cannot_store_yet
from storage import state

log = logging.getLogger(__name__)
_TOLD = "health_problem"
CHECK_SECONDS = 3.0
START_SECONDS = 15 * 60
"""How long the models may take to load at the start, which can include their download."""


async def watch_health(service: Service, executors: Executors) -> None:
    clock = asyncio.get_running_loop().time
    starting_until, last = clock() + START_SECONDS, None
    told = await service.store.read(state.get, _TOLD)  # The cure is often a restart.
    while True:
        problem = await health.problem(service, executors)
        if executors.ready:
            starting_until = 0
        # It counts once it is seen twice, so that a worker's restart alarms nobody.
        if problem == last and bool(problem) != bool(told) and clock() > starting_until:
            log.log(logging.ERROR if problem else logging.INFO, problem or "Recovered.")
            await _tell_admins(service, partial(_health_notice, told := problem))
            with suppress(sqlite3.OperationalError):
                await service.store.write(state.put, _TOLD, told)
        last = problem
        await asyncio.sleep(CHECK_SECONDS)


async def watch_models(service: Service) -> None:
    told: list[Path] = []
    while True:
        damaged = await asyncio.to_thread(service.settings.registry.damaged)
        if set(damaged).difference(told):
            await _tell_admins(service, partial(_damage_notice, health.damage_report(damaged)))
        told = damaged
        await asyncio.sleep(CHECK_SECONDS)


def _health_notice(problem: str | None) -> Message:
    if problem is None:
        return Message(title="✅ " + _("Scans are being answered again."))
    return Message(title="⚠️ " + _("Scans cannot be answered just now."), text=problem)


def _damage_notice(report: str) -> Message:
    title = _("A model file is damaged. The last good model is answering.")
    return Message(title=f"⚠️ {title}", text=report)


async def _tell_admins(service: Service, compose: Callable[[], Message]) -> None:
    try:
        await service.transact(Context.tell_admins, compose)
    except Exception as error:
        if not cannot_store_yet(error):
            raise
        await _send_unstored(service.settings, compose())


async def _send_unstored(settings: Settings, message: Message) -> None:
    """The outbox is on the disk that has failed, so this goes straight to Telegram, once."""
    if settings.telegram_token:
        with suppress(TelegramError):
            async with make_bot(settings) as bot:
                for admin in settings.admins:
                    with suppress(TelegramError):
                        await bot.send_message(admin, f"{message.title}\n{message.text}")
