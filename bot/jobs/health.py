"""Whether a scan that arrived now would be answered."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from storage.media import Unwritable


async def problem(service: Service, executors: Executors) -> str | None:
    """Why it would not, in words for the operator, or else None."""
    try:
        await asyncio.to_thread(service.media.check)
    except Unwritable as error:
        return f"Cannot write to {error.filename}: {error.strerror}."
    if executors.ready:
        return None
    return "No worker is connected." if service.settings.broker else "The models are not loaded."


def damage_report(paths: Iterable[Path]) -> str:
    return f"Damaged or missing: {', '.join(map(str, paths))}."
