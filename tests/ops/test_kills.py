"""`pytest tests/ops/test_kills.py --kills 50 -s` is the operations guide's kill test."""

import asyncio
import json
import random
from collections import Counter

from tests.support import toys
from tests.support.bot_api import TOKEN, Person, failure
from tests.support.processes import query


async def test_sigkill_loses_nothing_and_sigterm_drains(api, data, launch, tmp_path, pytestconfig):
    rng, kills = random.Random(0), pytestconfig.getoption("kills")
    people = {number: Person(api, number) for number in range(101, 131)}
    clip = toys.pan(tmp_path / "row.mp4").read_bytes()
    settings = {"telegram_token": TOKEN, "telegram_api": api.url, "log_format": "json"}
    asked, confirmed, servers, may_repeat = [], set(), [], Counter()

    def cards():
        return [message for message in api.sent if message.buttons and message.reply_to]

    def use_the_bot():
        asked.append(rng.choice(list(people.values())).upload(toys.photo("brown_spot")))
        if len(asked) % 40 == 5:
            asked.append(rng.choice(list(people.values())).upload(clip, "video"))
        for card in cards():
            if card.method == "sendPhoto" and card.reply_to not in confirmed:
                confirmed.add(card.reply_to)
                people[card.chat].press(card, 0)

    api.faults["download"].append(failure(502, "Bad Gateway"))
    for number in range(kills):
        servers.append(await launch("serve", data=data, **settings))
        use_the_bot()
        if number % 3:  # The others die while they start.
            await servers[-1].logs("Ready at")
        for _ in range(rng.randint(3, 20)):
            use_the_bot()
            await asyncio.sleep(rng.uniform(0, 0.15))
        await servers[-1].kill()
        # A reply is in flight if it is the first that its chat is still owed.
        if (data / "paddyscan.db").exists() and query(data, "SELECT 1 FROM sqlite_master"):
            first = "SELECT CAST(reply_to AS INTEGER), min(id) FROM outbox GROUP BY chat"
            may_repeat.update(reply_to for reply_to, _ in query(data, first))

    servers.append(last := await launch("serve", data=data, **settings))
    await api.until(lambda: {card.reply_to for card in cards()} >= set(asked), 300)
    use_the_bot()
    await api.until(lambda: not api.updates)
    assert await last.stop() == 0

    answers = Counter(card.reply_to for card in cards())
    assert set(answers) == set(asked)
    repeats = answers - Counter(asked)
    assert not repeats - may_repeat
    assert query(data, "SELECT count(*) FROM scans") == [(len(asked),)]
    taps = query(
        data,
        "SELECT reply_to FROM events JOIN cases ON cases.id = case_id WHERE action = 'confirm'",
    )
    assert sorted(int(row[0]) for row in taps) == sorted(confirmed)
    assert query(data, "PRAGMA integrity_check") == [("ok",)]
    assert not list((data / "incoming").iterdir())

    records = [json.loads(line) for line in last.lines]
    assert {record["levelname"] for record in records} == {"INFO"}
    assert "diagnosis" in {record.get("verdict") for record in records}
    stored = [path.read_text("latin-1") for path in data.glob("paddyscan.db*")]
    assert not any(TOKEN.split(":")[1] in text for text in [*stored, *(x.log for x in servers)])
    print(f"\n{kills} kills, {len(asked)} files, {len(taps)} taps, {repeats.total()} repeats.")
