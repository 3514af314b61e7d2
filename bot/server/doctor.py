"""`paddyscan doctor`: tries each thing that a server depends on."""

import asyncio
import shutil
from collections.abc import Callable

from telegram.error import InvalidToken

from bot.channels.telegram.client import make_bot
from bot.config.logs import without_secrets
from bot.config.settings import Settings
from bot.content.overrides import read_overrides
from bot.jobs.health import damage_report
from inference.errors import InputError
from inference.result import KINDS
from storage.database import is_sound
from storage.media import Media

LEAST_FREE = 10**9
"""Room for one file of the largest size."""


def examine(settings: Settings) -> bool:
    checks: dict[str, Callable[[Settings], str]] = {
        "token": lambda settings: asyncio.run(_token(settings)),
        "device": _device,
        "weights": _weights,
        "disk": _disk,
        "content": _content,
        "broker": lambda settings: asyncio.run(_broker(settings)),
    }
    well = True
    for name, check in checks.items():
        try:
            mark, finding = "ok", check(settings)
        except Exception as error:  # Whatever went wrong, the other checks are still wanted.
            mark, finding, well = "FAILED", str(error) or repr(error), False
        print(without_secrets(f"{name:<8} {mark:<7} {finding}", settings.secrets), flush=True)
    return well


async def _token(settings: Settings) -> str:
    if settings.telegram_token is None:
        return "None is set, so there is no Telegram bot."
    try:
        async with make_bot(settings) as bot:
            webhook = await bot.get_webhook_info()
    except InvalidToken:
        raise InputError("Telegram does not accept PADDYSCAN_TELEGRAM_TOKEN.") from None
    if webhook.url and not settings.webhook_url:
        raise InputError(f"@{bot.username} has a webhook set, so polling gets nothing.")
    if webhook.last_error_message and webhook.pending_update_count:
        raise InputError(f"Telegram cannot reach the webhook: {webhook.last_error_message}")
    return f"@{bot.username}, with {webhook.pending_update_count} updates waiting."


def _device(settings: Settings) -> str:
    import torch

    from inference.models.devices import pick_device

    if pick_device(settings.device).type == "cpu":
        return f"CPU, {torch.get_num_threads()} threads."
    return f"{torch.cuda.get_device_name()}, {torch.cuda.mem_get_info()[0] / 10**9:.1f} GB free."


def _weights(settings: Settings) -> str:
    from inference.models.loaded import Models
    from inference.pipelines.warm_up import warm_up

    if damaged := settings.registry.damaged():
        raise InputError(damage_report(damaged))
    paths = settings.registry.live_paths()
    models = Models(paths, settings.device, large_models=settings.large_models)
    for kind in KINDS:
        warm_up(models, kind)
    large = "with" if models.second_look else "without"
    return f"{models.clip_version} load and run, {large} the large model."


def _disk(settings: Settings) -> str:
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    Media(settings.data).check()
    if settings.database.exists() and not is_sound(settings.database):
        raise InputError(f"{settings.database} is damaged. Run `paddyscan restore`.")
    free = shutil.disk_usage(settings.data).free
    finding = f"{free / 10**9:.1f} GB free in {settings.data}."
    if free < LEAST_FREE:
        raise InputError(f"Only {finding}")
    return finding


def _content(settings: Settings) -> str:
    problems = read_overrides(settings.data / "content").content.problems
    return f"{len(problems)} problems."


async def _broker(settings: Settings) -> str:
    if settings.broker is None:
        return "None is set, so scans run on this machine."
    from bot.jobs.executors.broker import Broker, workers_key

    broker = Broker(settings, "photo")
    try:
        if await broker.redis.exists(*map(workers_key, KINDS)) < len(KINDS):
            raise InputError("It answers, but no `paddyscan worker` is connected.")
    finally:
        await broker.close()
    return "It answers, and workers are connected."
