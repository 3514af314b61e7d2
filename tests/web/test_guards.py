"""What the server does with stalled, damaged, repeated and excessive requests."""

import asyncio
import logging
import secrets

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.web import allowance, middleware
from bot.channels.web.phone_link import phone_link, show_phone_link
from bot.config.settings import Settings
from tests.support import toys

KEY = "rice+fish&salt=1%41"


def browser(name, **headers):
    return {"headers": {"Cookie": f"paddyscan={name}"} | headers}


async def put(http, key, size, offset, data, **options):
    address = f"/chat/uploads/{key}?size={size}&offset={offset}"
    return await http.put(address, data=data, **options or browser("a"))


async def start_upload(http, **options):
    return (await put(http, secrets.token_hex(16), 2, 0, b"x", **options)).status


@pytest.mark.parametrize(
    ("route", "begun"),
    [
        ("POST /api/scans", b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\nab'),
        ("POST /chat", b"{"),
        (f"PUT /chat/uploads/{'0' * 32}?size=9999", b""),
    ],
    ids=["form", "json", "piece"],
)
async def test_a_stalled_upload_times_out(server, monkeypatch, route, begun):
    monkeypatch.setattr(middleware, "STALL_SECONDS", 0.1)
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    head = (
        f"{route} HTTP/1.1\r\nHost: localhost\r\nCookie: paddyscan=a\r\nContent-Length: 9999\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
    )
    writer.write(head.encode() + begun)
    assert b" 408 " in await asyncio.wait_for(reader.readline(), 20)
    writer.close()
    assert not any(x.stat().st_size for x in server.service.settings.data.glob("incoming/*"))


async def test_damaged_requests_get_a_4xx_and_log_no_error(http, caplog):
    gzip = {"Content-Encoding": "gzip", "Content-Type": "multipart/form-data; boundary=x"}
    for route in ("/chat", "/api/scans"):
        assert (await http.post(route, data=b"no gzip", **browser("a", **gzip))).status == 400
    assert (await put(http, "0" * 32, 9, 0, b"no gzip", **browser("a", **gzip))).status == 400
    for name in ("a" * 5000, "a/" * 2500, "%00", "..%2Fapp.py"):
        for route in (f"/static/{name}", f"/drawings/{name}.svg"):
            assert (await http.get(route)).status == 404
    assert (await http.get(f"/media/{'1' * 5000}/{'0' * 32}.jpg")).status == 404
    assert (await put(http, "..", 1, 0, b"x")).status in (400, 404, 405)
    assert (await put(http, "0" * 32, 1, 0, b"xx")).status == 400
    assert (await put(http, "0" * 32, 10**9 + 1, 0, b"x")).status == 413
    assert [x for x in caplog.records if x.levelno >= logging.ERROR] == []


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=4))
async def test_pieces_in_any_order_leave_a_true_beginning_of_the_file(server, http, spans):
    key, data = secrets.token_hex(16), bytes(range(30))
    for offset, length in spans:
        response = await put(http, key, 30, offset, data[offset : offset + length])
        stored = [x.read_bytes() for x in server.service.media.partial_uploads() if key in x.name]
        assert b"".join(stored) == data[: (await response.json())["received"]]


async def test_only_its_sender_can_finish_an_upload_and_only_when_it_is_whole(http):
    key, photo = "0" * 32, toys.photo("healthy")
    files = {"files": [{"key": key, "size": len(photo)}]}
    await put(http, key, len(photo), 0, photo[:100])
    assert (await http.post("/chat", json=files, **browser("a"))).status == 409
    await put(http, key, len(photo), 100, photo[100:])
    assert (await http.post("/chat", json=files, **browser("b"))).status == 409
    assert (await http.post("/chat", json=files, **browser("a"))).status == 200


async def test_new_cookies_do_not_escape_the_limit_nor_lock_out_a_village(serve):
    async with (
        serve(hourly_scans=1) as server,
        aiohttp.ClientSession(address := f"http://127.0.0.1:{server.port}") as http,
    ):
        await http.get("/chat", **browser("villager"))
        await server.service.store.write(lambda db: db.execute("UPDATE farmers SET created = 0"))
        assert [await start_upload(http, **browser(n)) for n in range(21)] == [200] * 20 + [429]
        assert await start_upload(http, **browser("villager")) == 200
        assert await start_upload(http, **browser("far", **{"X-Forwarded-For": "192.0.2.7"})) == 200

        for sender, status in (
            (browser("new"), 429),
            ({"headers": {"Origin": address}}, 429),
            ({}, 422),
        ):
            (form := aiohttp.FormData()).add_field("file", b"%PDF-1", filename="a")
            assert (await http.post("/api/scans", data=form, **sender)).status == status


@pytest.mark.parametrize(
    ("peer", "forwarded", "counted"),
    [
        ("192.168.1.5", "192.0.2.1", "192.168.1.5"),
        ("127.0.0.1", "192.0.2.1, 192.0.2.2", "192.0.2.2"),
        ("127.0.0.1", "nonsense", "127.0.0.1"),
        ("2001:db8::1:2", "", "2001:db8::/64"),
        ("::ffff:192.0.2.9", "", "192.0.2.9"),
    ],
)
def test_a_phone_cannot_choose_its_address(peer, forwarded, counted):
    request = make_mocked_request("PUT", "/", {"X-Forwarded-For": forwarded}).clone(remote=peer)
    assert allowance.address_of(request) == counted


async def test_cookies_are_secure_only_behind_https_and_any_key_works_in_the_link(serve):
    proxies = [
        ({}, False),
        ({"X-Forwarded-Proto": "https"}, True),
        ({"Forwarded": "proto=https"}, True),
    ]
    async with serve(key=KEY) as server, aiohttp.ClientSession() as http:
        page = f"http://127.0.0.1:{server.port}/"
        for headers, secure in proxies:
            link = aiohttp.client.URL(f"{page}?key={KEY}", encoded=True)
            signed_in = await http.get(link, headers=headers, allow_redirects=False)
            opened = await http.get(page, headers=headers | {"Authorization": f"Bearer {KEY}"})
            cookies = signed_in.cookies["paddyscan_key"], opened.cookies["paddyscan"]
            assert [bool(x["secure"]) for x in cookies] == [secure, secure]
        for route in ("chat", "api/report", "metrics", "staticky"):
            assert (await http.get(page + route)).status == 401


def test_the_phones_link_has_the_key_and_is_shown_only_in_a_terminal(capsys, monkeypatch):
    settings = Settings(host="192.168.1.5", key=KEY)
    link = phone_link(settings, 8080)
    assert (str(link.origin()), link.query["key"]) == ("http://192.168.1.5:8080", KEY)
    assert phone_link(Settings(), 8080) is None
    assert phone_link(Settings(public_url="https://rice.example"), 1).host == "rice.example"
    show_phone_link(settings, 8080)
    assert capsys.readouterr().out == ""
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show_phone_link(settings, 8080)
    assert "█" in capsys.readouterr().out
