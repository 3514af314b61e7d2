"""Which of Telegram's failures are worth another try, and after how long."""

import logging
import warnings
from collections.abc import Callable
from datetime import timedelta

import httpx
from telegram.error import (
    BadRequest,
    InvalidToken,
    NetworkError,
    RetryAfter,
    TelegramError,
    TimedOut,
)
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    before_sleep_log,
    retry_if_exception,
    wait_exponential,
)

log = logging.getLogger(__name__)
BACKOFF = wait_exponential(0.5, max=30)


def is_passing(error: BaseException) -> bool:
    # A bare TelegramError is a reply that was not JSON, such as a proxy's error page.
    unreadable = type(error) is TelegramError
    return unreadable or (
        isinstance(error, NetworkError | RetryAfter) and not isinstance(error, BadRequest)
    )


def is_safe_to_resend(error: BaseException) -> bool:
    """A send whose answer timed out has often arrived, and Telegram cannot spot the repeat."""
    if isinstance(error, TimedOut):
        unsent = httpx.PoolTimeout | httpx.ConnectTimeout | httpx.WriteTimeout
        return isinstance(error.__cause__, unsent)
    return is_passing(error)


def is_stalled_upload(error: BaseException) -> bool:
    return isinstance(error.__cause__, httpx.WriteTimeout)


def is_file_unavailable(error: BaseException) -> bool:
    """It may pass, but Telegram has the same words for a file that is gone for good."""
    # The library reports a stale download link, a 404, as an invalid token.
    return isinstance(error, InvalidToken) or (
        isinstance(error, BadRequest) and "temporarily unavailable" in error.message
    )


def persistently(retry_on: Callable[[BaseException], bool] = is_passing) -> AsyncRetrying:
    return AsyncRetrying(
        retry=retry_if_exception(retry_on),
        wait=_wait,
        before_sleep=before_sleep_log(log, logging.WARNING),
    )


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    if not isinstance(error, RetryAfter):
        return BACKOFF(attempt)
    with warnings.catch_warnings(action="ignore"):  # The library is moving from int to timedelta.
        asked = error.retry_after
    return asked.total_seconds() if isinstance(asked, timedelta) else asked
