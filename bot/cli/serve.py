"""`paddyscan serve`."""

from bot.cli.options import start


def serve() -> None:
    """Serve the page and the HTTP API, and the Telegram bot once a token is set."""
    import asyncio

    from bot.server import lifecycle

    asyncio.run(lifecycle.serve(start()))
