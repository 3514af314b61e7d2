"""Which of Telegram's failures are worth another try, and after how long."""

import logging
import warnings
from collections.abc import Callable
from datetime import timedelta

import httpx
from telegram.error import BadRequest, NetworkError, RetryAfter, TelegramError, TimedOut
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    before_sleep_log,
    retry_if_exception,
    wait_exponential,
)

log = logging.getLogger(__name__)
_BACKOFF = wait_exponential(0.5, max=30)


def is_passing(error: BaseException) -> bool:
    # A bare TelegramError is a reply that was not JSON, such as a proxy's error page.
    unreadable = type(error) is TelegramError
    return unreadable or (
        isinstance(error, NetworkError | RetryAfter) and not isinstance(error, BadRequest)
    )


def is_safe_to_resend(error: BaseException) -> bool:
    """A send that timed out has often arrived, and Telegram cannot spot the repeat."""
    if isinstance(error, TimedOut):
        return isinstance(error.__cause__, httpx.PoolTimeout | httpx.ConnectTimeout)
    return is_passing(error)


def persistently(retry_on: Callable[[BaseException], bool] = is_passing) -> AsyncRetrying:
    return AsyncRetrying(
        retry=retry_if_exception(retry_on),
        wait=_wait,
        before_sleep=before_sleep_log(log, logging.WARNING),
    )


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    if not isinstance(error, RetryAfter):
        return _BACKOFF(attempt)
    with warnings.catch_warnings(action="ignore"):  # The library is moving from int to timedelta.
        asked = error.retry_after
    return asked.total_seconds() if isinstance(asked, timedelta) else asked
