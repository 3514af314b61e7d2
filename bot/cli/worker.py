"""`paddyscan worker`."""

from bot.cli.options import start
from inference.errors import InputError


def worker() -> None:
    """Scan for the server that shares PADDYSCAN_BROKER."""
    settings = start()
    if settings.broker is None:
        raise InputError("Set PADDYSCAN_BROKER to the Redis or Valkey URL that the server uses.")

    import asyncio

    from bot.jobs.executors.remote_worker import work

    asyncio.run(work(settings))
