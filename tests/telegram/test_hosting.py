"""Webhooks, and a self-hosted Bot API server."""

import aiohttp
import pytest

from inference.errors import InputError
from tests.support import toys
from tests.support.bot_api import DOWNLOAD_LIMIT
from tests.support.processes import query

URL = "https://rice.example/telegram"


async def test_a_webhook_takes_only_what_has_telegrams_secret(serve, api, rina):
    async with (
        serve(webhook_url=URL, key="a-long-enough-key") as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as http,
    ):
        await api.until(lambda: api.webhook)
        assert api.webhook["url"] == URL
        rina.upload(toys.photo("brown_spot"))
        update, data = api.updates.pop(), server.service.settings.data

        async def delivered(secret, **body):
            headers = {"X-Telegram-Bot-Api-Secret-Token": secret, "Host": "rice.example"}
            return (await http.post("/telegram", headers=headers, **body)).status

        for wrong in ("", "guess", "é", "a-long-enough-key"):
            assert await delivered(wrong, json=update) == 403
        secret = api.webhook["secret_token"]
        for body in ("{", "[]", "{}", "null"):
            assert await delivered(secret, data=body) == 400
        assert query(data, "SELECT * FROM jobs") == []
        for _ in range(2):
            assert await delivered(secret, json=update) == 200
            assert query(data, "SELECT count(*) FROM jobs") == [(1,)]
        assert (await rina.reads()).text.startswith("Brown spot")
    assert "getUpdates" not in dict(api.calls)
    async with serve():
        assert "Brown spot: 1" in (await rina.says("/report")).text


async def test_a_webhook_needs_a_key_since_its_proxy_opens_the_page_too(serve):
    with pytest.raises(InputError, match="PADDYSCAN_KEY"):
        async with serve(webhook_url=URL):
            pass


async def test_polling_has_no_webhook_route(http):
    assert (await http.post("/telegram", json={"update_id": 1})).status == 404


@pytest.mark.parametrize("stated", [True, False])
async def test_a_self_hosted_server_lifts_the_download_limit(server, api, rina, tmp_path, stated):
    large = toys.pan(tmp_path / "row.mp4").read_bytes() + bytes(DOWNLOAD_LIMIT)
    rina.upload(large, "video")
    if stated:
        api.updates[-1]["message"]["video"]["file_size"] = len(large)
    assert "only 20 MB" in (await rina.reads()).text
    assert [method for method, _ in api.calls].count("getFile") == 1
    api.local_folder = tmp_path
    assert (await rina.shows(large, "video")).method == "sendVideo"
