"""The PADDYSCAN_* settings, from the environment or a `.env` file."""

import io
import os
import re
from datetime import UTC, datetime
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
from cronsim import CronSim, CronSimError
from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    DirectoryPath,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from inference.errors import InputError
from inference.models.registry import Registry
from storage import DATABASE

PREFIX = "PADDYSCAN_"


def _crontab(line: str) -> str:
    if len(line.split()) != 5:
        raise ValueError("a crontab line has five fields, such as '0 6 * * mon'")
    try:
        next(CronSim(line, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"not a crontab line that ever runs ({error})") from error
    return line


def _bot_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
        raise ValueError("a token from BotFather is digits, a colon, then letters and digits")
    return token


def _broker_url(url: SecretStr) -> SecretStr:
    if urlsplit(url.get_secret_value()).scheme not in (
        "redis",
        "rediss",
        "valkey",
        "valkeys",
        "unix",
    ):
        raise ValueError("a broker's URL looks like redis://:password@host:6379/0")
    if find_spec("taskiq_redis") is None:
        raise ValueError("a broker needs the `workers` extra: pip install '.[workers]'")
    return SecretStr(re.sub("^valkey", "redis", url.get_secret_value()))


def _tile_template(url: str) -> str:
    if HttpUrl(url).scheme != "https" or not all(x in url for x in ("{z}", "{x}", "{y}")):
        raise ValueError("map tiles look like https://tiles.example.org/{z}/{x}/{y}.png")
    return url


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Crontab = Annotated[str, AfterValidator(_crontab)]


class Settings(BaseModel, frozen=True, extra="forbid"):
    data: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("paddyscan")
    )
    telegram_token: Annotated[SecretStr, AfterValidator(_bot_token)] | None = None
    telegram_api: HttpUrl = HttpUrl("https://api.telegram.org")
    webhook_url: HttpUrl | None = None
    public_url: HttpUrl | None = None
    map_tiles: Annotated[str, AfterValidator(_tile_template)] | None = None
    admins: Annotated[frozenset[PositiveInt], BeforeValidator(_listed)] = frozenset()
    host: str = "127.0.0.1"
    port: int = Field(8080, ge=0, le=65535)
    key: Annotated[SecretStr, Field(min_length=12)] | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(str.lower)] = "auto"
    large_models: bool = True
    report_cron: Crontab = "0 7 * * mon"
    digest_cron: Crontab = "0 7 * * sun"
    retrain_cron: Crontab = "0 2 * * sun"
    reference: DirectoryPath | None = None
    alert_km: PositiveFloat = 10
    hourly_scans: PositiveInt = 300
    media_gb: Annotated[PositiveFloat, Field(allow_inf_nan=False)] | None = None
    broker: Annotated[SecretStr, AfterValidator(_broker_url)] | None = None
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"

    @property
    def secrets(self) -> list[str]:
        hidden = [x.get_secret_value() for x in (self.telegram_token, self.key) if x]
        password = self.broker and urlsplit(self.broker.get_secret_value()).password
        return [*hidden, f":{password}@"] if password else hidden

    @property
    def serve_lock(self) -> Path:
        return self.data / "serve.lock"

    @property
    def database(self) -> Path:
        return self.data / DATABASE

    @property
    def models(self) -> Path:
        return self.data / "models"

    @property
    def registry(self) -> Registry:
        return Registry(self.models)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _dotenv() -> dict[str, str | None]:
    try:
        text = Path(".env").read_text("utf-8-sig", errors="replace")
    except (FileNotFoundError, IsADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"Cannot read .env: {error.strerror}.") from None
    # PowerShell's `>>` adds UTF-16 lines, which pass for UTF-8 that is full of NULs.
    if "\N{REPLACEMENT CHARACTER}" in text or "\0" in text:
        raise InputError(".env is not UTF-8 text. Save it again as UTF-8.")
    return dotenv_values(stream=io.StringIO(text))


def load_settings() -> Settings:
    given = _dotenv() | os.environ
    ours = {
        name.removeprefix(PREFIX).lower(): value.strip()
        for name, value in given.items()
        if name.startswith(PREFIX) and value and value.strip()
    }
    try:
        return Settings.model_validate(ours)
    except ValidationError as error:
        # Only names and reasons are shown, since a mistyped name may hold the token.
        problems = (
            f"{PREFIX}{str(problem['loc'][0]).upper()}: "
            + (
                "there is no such setting"
                if problem["type"] == "extra_forbidden"
                else problem["msg"]
            )
            for problem in error.errors()
        )
        raise InputError("\n".join(problems)) from None
