import logging
import re
import sys
import time
from pathlib import Path

import pytest

from bot.config.logs import Redacting
from bot.config.settings import Settings, load_settings
from bot.server.timers import next_time
from inference.errors import InputError
from tests.support.bot_api import TOKEN


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_dotenv_file_as_notepad_saves_it(monkeypatch):
    Path(".env").write_bytes(
        b'\xef\xbb\xbfPADDYSCAN_ADMINS="1, 22,"\r\nPADDYSCAN_PORT = 1\r\nA=x\r\nPADDYSCAN_KEY=\r\n'
    )
    monkeypatch.setenv("PADDYSCAN_PORT", "2")
    settings = load_settings()
    assert (settings.admins, settings.port, settings.key) == ({1, 22}, 2, None)


@pytest.mark.parametrize(
    "content",
    [
        "PADDYSCAN_PORT=1\r\n".encode("utf-16"),
        b"PADDYSCAN_PORT=1\n" + "PADDYSCAN_ADMINS=1\r\n".encode("utf-16-le"),
        "PADDYSCAN_DATA=rizière\r\n".encode("cp1252"),
    ],
    ids=["PowerShell >", "PowerShell >>", "old Notepad"],
)
def test_a_dotenv_file_in_another_encoding_says_how_to_save_it(content):
    Path(".env").write_bytes(content)
    with pytest.raises(InputError, match=r"^\.env .* as UTF-8"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("DEVICE", "gpu"),
        ("ADMINS", "@rina"),
        ("REPORT_CRON", "weekly"),
        ("REPORT_CRON", "0 0 31 2 *"),
        ("TELEGRAM_API", "api"),
        ("TELEGRAM_TOKEN", f"bot{TOKEN}"),
        ("TELEGRAM_TOKN", TOKEN),
        ("KEY", "short"),
        ("BROKER", "localhost:6379"),
        ("LARGE_MODELS", "some"),
        ("PUBLIC_URL", "rice.example.org"),
        ("MAP_TILES", "http://tiles.example.org/{z}/{x}/{y}.png"),
        ("MAP_TILES", "https://tiles.example.org/{z}/{x}.png"),
        ("MAP_TILES", "https://tiles.example.org; script-src */{z}/{x}/{y}.png"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value):
    monkeypatch.setenv(f"PADDYSCAN_{name}", value)
    with pytest.raises(InputError, match=f"PADDYSCAN_{name}: ") as raised:
        load_settings()
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("DEVICE", "CUDA", "cuda"),
        ("LOG_FORMAT", "JSON", "json"),
        ("LARGE_MODELS", "Off", False),
        ("MAP_TILES", "https://example.org/{z}/{x}/{y}.png", "https://example.org/{z}/{x}/{y}.png"),
    ],
)
def test_settings_are_read_as_people_type_them(monkeypatch, name, value, read):
    monkeypatch.setenv(f"PADDYSCAN_{name}", value)
    assert getattr(load_settings(), name.lower()) == read


@pytest.mark.parametrize(
    ("line", "day"), [("0 6 * * 1", 4), ("0 6 * * 0", 3), ("0 6 * * 7", 3), ("0 6 20 * tue", 5)]
)
def test_crontab_lines_mean_what_cron_means(line, day):
    saturday_noon = time.mktime((2027, 1, 2, 12, 0, 0, 0, 0, -1))
    assert time.localtime(next_time(line, saturday_noon))[:5] == (2027, 1, day, 6, 0)


def test_a_broker_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PADDYSCAN_BROKER", "redis://127.0.0.1")
    monkeypatch.setitem(sys.modules, "taskiq_redis", None)
    with pytest.raises(InputError, match=r"PADDYSCAN_BROKER: .*\[workers\]"):
        load_settings()


def test_the_token_is_hidden_in_tracebacks():
    error = RuntimeError(f"http://host/file/bot{TOKEN.replace(':', '%3A')}/x and {TOKEN}")
    record = logging.LogRecord(
        "httpx", logging.ERROR, "", 0, "%s", (TOKEN,), (RuntimeError, error, None)
    )
    assert TOKEN.split(":")[1] not in Redacting(()).format(record)


def test_the_reference_lists_exactly_the_settings():
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    assert set(re.findall(r"PADDYSCAN_([A-Z_]+)", reference)) == {
        x.upper() for x in Settings.model_fields
    }
