"""The Bot API client, with what the library gets wrong for us put right."""

from http import HTTPStatus
from typing import Any

from telegram.error import BadRequest
from telegram.ext import AIORateLimiter, ExtBot
from telegram.request import HTTPXRequest

from bot.config.settings import Settings
from inference.errors import InputError

READ_SECONDS = 90
UPLOAD_SECONDS = 300


class Connection(HTTPXRequest):
    """It goes through the environment's HTTPS_PROXY or ALL_PROXY, which may be SOCKS 5."""

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValueError:  # Its text may hold the proxy's password.
            raise InputError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must start with "
                "http://, https://, socks5:// or socks5h://."
            ) from None

    async def do_request(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        status, body = await super().do_request(*arguments, **options)
        # The library calls this a network error, though no later try can succeed.
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise BadRequest(HTTPStatus.REQUEST_ENTITY_TOO_LARGE.phrase)
        return status, body


class RateLimiter(AIORateLimiter):
    """The library would count "typing…" as one of a group's 20 messages a minute."""

    async def process_request(
        self,
        callback: Any,
        args: Any,
        kwargs: dict[str, Any],
        endpoint: str,
        data: dict[str, Any],
        rate_limit_args: int | None,
    ) -> Any:
        counted = {"chat_id": 0} if endpoint == "sendChatAction" else data
        return await super().process_request(
            callback, args, kwargs, endpoint, counted, rate_limit_args
        )


def make_bot(settings: Settings, polling: Connection | None = None) -> ExtBot[int]:
    assert settings.telegram_token
    api = str(settings.telegram_api).rstrip("/")
    return ExtBot(
        settings.telegram_token.get_secret_value(),
        base_url=f"{api}/bot",
        base_file_url=f"{api}/file/bot",
        request=Connection(
            read_timeout=READ_SECONDS, media_write_timeout=UPLOAD_SECONDS, pool_timeout=30
        ),
        get_updates_request=polling,
        rate_limiter=RateLimiter(),
    )
