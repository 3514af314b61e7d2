import logging
import re

_BOT_TOKEN = re.compile(r"\d+(:|%3A)[\w-]{20,}")


class Redacting(logging.Formatter):
    """Hides bot tokens in the finished line, so tracebacks are covered too."""

    def __init__(self, secrets: tuple[str, ...]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        line = _BOT_TOKEN.sub("[hidden]", super().format(record))
        for secret in self._secrets:
            line = line.replace(secret, "[hidden]")
        return line


def start_logging(*secrets: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("bot", "inference", "storage"):
        logging.getLogger(package).setLevel(logging.INFO)
