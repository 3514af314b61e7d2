"""Moves broadcasts into the outbox, a few readers at a time."""

from bot.chat import broadcasting
from bot.jobs.service import Service
from storage import broadcasts

PAUSE_SECONDS = 2
"""Between two batches. Telegram takes longer than this to let one through."""


async def post_next_batch(service: Service) -> None:
    if await service.store.read(broadcasts.any_queued):
        await service.commit(broadcasting.post_some)
