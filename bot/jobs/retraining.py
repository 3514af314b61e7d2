"""Retrains in a process of its own, which frees its memory and cannot take the server down."""

import asyncio
import os
import sys
import time
from functools import partial

from bot.chat.context import Context
from bot.chat.handlers import models
from bot.config.settings import PREFIX
from bot.jobs.service import Service
from inference.models.promotion import DECISIONS, Decision
from inference.models.registry import Role
from storage import state

LAST_OUTCOME = "retraining_outcome"
"""In `state`: the last run's `time`, and its outcome as `text`."""
_PASSED_ON = ("data", "device", "large_models", "log_format", "reference")


async def retrain(service: Service) -> None:
    given = {name: getattr(service.settings, name) for name in _PASSED_ON}
    env = {PREFIX + x.upper(): "" if value is None else str(value) for x, value in given.items()}
    command = (sys.executable, "-P", "-m", "bot", "retrain", "--json")
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | env, stdout=asyncio.subprocess.PIPE
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    decisions = DECISIONS.validate_json(output) if process.returncode == 0 else None
    await service.commit(_report, decisions)


def _report(context: Context, decisions: dict[Role, Decision] | None) -> None:
    outcome = partial(models.outcome, decisions)
    state.put(context.db, LAST_OUTCOME, {"time": time.time(), "text": outcome().text})
    context.tell_admins(outcome)
