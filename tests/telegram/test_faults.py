import asyncio
import os
import signal
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web

from bot.channels.telegram import client
from bot.chat import conversation
from inference.errors import InputError
from storage import farmers
from tests.support import toys
from tests.support.bot_api import Person, failure
from tests.support.processes import query


def rows(server, sql):
    return query(server.service.settings.data, sql)


async def test_a_job_is_stored_before_its_update_is_acknowledged(server, api, rina):
    stored = []
    api.on_acknowledge = lambda update: stored.append(len(rows(server, "SELECT * FROM jobs")))
    await rina.shows(toys.photo("healthy"))
    assert stored == [1]


async def test_an_update_that_comes_again_is_handled_once(serve, api, rina):
    repeated = []
    api.on_acknowledge = repeated.append
    async with serve():
        await rina.shows(toys.photo("healthy"))
    api.updates += repeated
    async with serve() as server:
        assert "Healthy: 1" in (await rina.says("/report")).text
        assert len(rows(server, "SELECT * FROM jobs")) == 1


async def test_a_job_that_was_cut_short_is_finished_at_the_next_start(serve, api, rina):
    api.faults["getFile"].append(lambda: asyncio.sleep(60))
    async with serve():
        rina.upload(toys.photo("brown_spot"))
        await api.until(lambda: not api.faults["getFile"])
    assert rina.unread() == []
    async with serve():
        assert (await rina.reads()).text.startswith("Brown spot")


async def test_passing_failures_are_waited_out(serve, api, rina):
    api.faults["getMe"].append(web.Response(status=502, text="<html>Bad Gateway"))
    api.faults["getUpdates"] += [failure(409, "Conflict"), failure(500, "Internal")]
    api.faults["download"].append(failure(404, "Not Found"))
    api.faults["sendPhoto"] += [
        failure(429, "Too Many Requests", retry_after=1),
        failure(502, "Bad Gateway"),
    ]
    async with serve():
        assert (await rina.shows(toys.photo("healthy"))).text.startswith("Healthy")
    assert len(api.sent) == 1


async def test_an_outage_of_telegram_loses_nothing(server, api, rina, executors):
    os.kill(executors.photos.pid, signal.SIGSTOP)
    rina.upload(toys.photo("healthy"))
    await api.until(lambda: executors.photos.progress(1) is not None)
    await api.stop()
    os.kill(executors.photos.pid, signal.SIGCONT)
    await api.until(lambda: rows(server, "SELECT 1 FROM outbox"))
    rina.send(text="/help")
    await asyncio.sleep(1)
    await api.start(int(api.url.rpartition(":")[2]))
    assert [(await rina.reads()).method for _ in range(2)] == ["sendPhoto", "sendMessage"]


async def test_a_send_that_timed_out_is_not_repeated(serve, api, rina, monkeypatch):
    monkeypatch.setattr(client, "READ_SECONDS", 1)
    api.faults["sendPhoto"].append(lambda: asyncio.sleep(3))
    async with serve():
        await rina.shows(toys.photo("healthy"))
        assert (await rina.says("/help")).method == "sendMessage"
    assert len(api.sent) == 2


async def test_a_blocked_bot_goes_on_to_the_next_farmer(server, api, rina):
    api.faults["sendMessage"].append(failure(403, "Forbidden: bot was blocked by the user"))
    rina.send(text="/help")
    await api.until(lambda: rows(server, "SELECT 1 FROM farmers WHERE NOT reachable"))
    assert "Go close" in (await Person(api, 102).says("/help")).text
    await rina.says("/help")
    assert (await server.service.store.read(farmers.find, "telegram", "101")).reachable


async def test_a_reply_follows_a_group_that_became_a_supergroup(server, api):
    api.faults["sendMessage"].append(failure(400, "group was upgraded", migrate_to_chat_id=-200))
    Person(api, 101, chat=-100).send(text="/help")
    assert (await api.until(lambda: api.sent))[0].chat == -200


async def test_a_tap_outlives_a_locked_database_a_failing_handler_and_its_own_deadline(
    server, api, rina, monkeypatch
):
    answer = await rina.shows(toys.photo("brown_spot"))
    failures, route = [RuntimeError("once")], conversation._route

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        route(*arguments)

    monkeypatch.setattr(conversation, "_route", flaky)
    api.faults["answerCallbackQuery"].append(failure(400, "Bad Request: query is too old"))
    with closing(sqlite3.connect(server.service.settings.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        tapping = asyncio.create_task(rina.taps(answer, 0))
        await asyncio.sleep(1)
    await api.until(lambda: "You confirmed" in answer.text)
    tapping.cancel()
    assert rows(server, "SELECT action, subject FROM events WHERE action != 'result'") == [
        ("confirm", "brown_spot")
    ]


async def test_a_heavy_user_starves_nobody_and_meets_a_limit(serve, api, rina):
    karim = Person(api, 102)
    for _ in range(13):
        rina.upload(toys.photo("healthy"))
    karim.upload(toys.photo("healthy"))
    async with serve(hourly_scans=12):
        await api.until(lambda: len(api.sent) == 14)
    assert [message.chat for message in api.sent].index(karim.id) < 10
    assert sum("a lot of files" in message.text for message in api.sent) == 1


async def test_a_wrong_token_stops_the_server_without_being_shown(serve):
    async with serve(telegram_token="1:wrong") as server:
        with pytest.raises(InputError, match="PADDYSCAN_TELEGRAM_TOKEN") as raised:
            await server.failure
    assert "wrong" not in str(raised.value)
