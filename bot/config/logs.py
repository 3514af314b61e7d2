import logging
import re
import sys
from collections.abc import Iterable
from types import TracebackType

from pythonjsonlogger.json import JsonFormatter

from bot.config.settings import Settings

_BOT_TOKEN = re.compile(r"\d+(:|%3A)[\w-]{20,}")
_FORMATS = {
    "text": logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"),
    "json": JsonFormatter("%(levelname)s %(name)s %(message)s", timestamp=True),
}


class Redacting(logging.Formatter):
    """Hides secrets in the finished line, so tracebacks are covered too."""

    def __init__(self, secrets: Iterable[str], form: str = "text") -> None:
        self._secrets, self._plain = tuple(secrets), _FORMATS[form]

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(self._plain.format(record), self._secrets)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    text = _BOT_TOKEN.sub("[hidden]", text)
    for secret in secrets:
        text = text.replace(secret, "[hidden]")
    return text


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(settings.secrets, settings.log_format))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("bot", "inference", "storage"):
        logging.getLogger(package).setLevel(logging.INFO)
    sys.excepthook = _log_crash


def _log_crash(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    logging.getLogger("bot").critical("Stopped by an error.", exc_info=(kind, error, trace))
