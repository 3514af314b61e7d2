import io

import aiohttp
import av
import pytest
from PIL import Image

from inference.errors import InputError
from tests.support import toys

KEY = "a long enough secret"


def form(data, name="leaf.jpg", field="file"):
    body = aiohttp.FormData(quote_fields=False)
    body.add_field(field, io.BytesIO(data), filename=name)
    return body


async def scan(http, data, status=200, **options):
    response = await http.post("/api/scans", data=form(data), **options)
    assert response.status == status
    return await response.json()


async def test_a_photo_is_scanned_corrected_and_reported(http):
    result = await scan(http, toys.photo("brown_spot"))
    expected = {
        "file": "leaf.jpg",
        "kind": "photo",
        "width": 224,
        "verdict": "diagnosis",
        "label": "brown_spot",
    }
    assert expected.items() <= result.items()
    assert result["scores"]["brown_spot"] == result["confidence"]
    assert sum(result["scores"].values()) == pytest.approx(1, abs=0.01)
    assert Image.open(io.BytesIO(await (await http.get(result["output"])).read())).format == "JPEG"

    assert (await http.post(result["feedback"], json={"label": "measles"})).status == 400
    corrected = await http.post(result["feedback"], json={"label": "tungro"})
    assert await corrected.json() == {"findings": ["tungro"]}
    report = await (await http.get("/api/report")).json()
    assert report["by_label"] == {"tungro": {"cases": 1, "confirmed": 1}}


async def test_the_same_photo_gets_the_same_scores(http):
    first, second = [await scan(http, toys.photo("sheath_blight")) for _ in range(2)]
    assert first["scores"] == second["scores"]


async def test_a_clip_has_its_lesions_frame_by_frame(http, tmp_path):
    result = await scan(http, toys.pan(tmp_path / "row.mp4").read_bytes())
    assert (result["kind"], result["frames"]) == ("clip", 33)
    assert result["counts"] == {"brown_spot": 1, "sheath_blight": 1}
    assert "0" in result["lesions"][0]["boxes"] and "32" in result["lesions"][1]["boxes"]
    with av.open(io.BytesIO(await (await http.get(result["output"])).read())) as clip:
        assert clip.streams.video[0].frames == 33


async def test_bad_input_gets_a_4xx_with_its_cause(http):
    assert await scan(http, b"%PDF-1.4", 422) == {"error": "This is a PDF. Send a photo or a clip."}
    assert "empty" in (await scan(http, b"", 422))["error"]
    broken = {
        "data": b"--x\r\nnonsense",
        "headers": {"Content-Type": "multipart/form-data; boundary=x"},
    }
    (two := form(b"x")).add_field("file", io.BytesIO(b"y"))
    for request in ({"data": two}, {"data": form(b"x", field="photo")}, {"json": {}}, broken):
        response = await http.post("/api/scans", **request)
        assert response.status == 400 and (await response.json())["error"]
    assert (await scan(http, toys.photo("healthy")))["label"] == "healthy"


async def test_other_sites_are_refused(http):
    assert (await http.get("/healthz")).status == 200
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Host": "other.example"},
    ):
        await scan(http, toys.photo("healthy"), 403, headers=headers)


async def test_one_browser_never_sees_anothers_scans(http):
    mine, theirs = {"cookies": {"paddyscan": "a"}}, {"cookies": {"paddyscan": "b"}}
    result = await scan(http, toys.photo("brown_spot"), **mine)
    assert (await http.get(result["output"], **mine)).status == 200
    for stranger in (theirs, {}):
        assert (await http.get(result["output"], **stranger)).status == 404
        assert (
            await http.post(result["feedback"], json={"label": "tungro"}, **stranger)
        ).status == 400
        assert (await (await http.get("/api/report", **stranger)).json())["cases"] == 0


async def test_a_reachable_address_needs_a_key(serve):
    with pytest.raises(InputError, match="PADDYSCAN_KEY"):
        async with serve(host="0.0.0.0"):
            pass


async def test_a_key_opens_the_api_and_by_link_the_page(serve):
    jar = aiohttp.CookieJar(unsafe=True)
    async with (
        serve(key=KEY) as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}", cookie_jar=jar) as http,
    ):
        assert (await http.get("/", params={"key": "wrong"})).status == 401
        assert (
            await http.get("/api/report", headers={"Authorization": f"Bearer {KEY}"})
        ).status == 200
        assert "key" not in (await http.get("/", params={"key": KEY})).url.query
        assert (await http.get("/chat")).status == 200


async def test_two_servers_cannot_share_a_data_folder(server, serve):
    with pytest.raises(InputError, match="already serving"):
        async with serve():
            pass


async def test_a_program_can_follow_the_key_by_its_table(http):
    table = (await (await http.get("/api/key")).json())["problems"]
    assert len(table) == 46
    case = (await scan(http, toys.photo("brown_spot")))["case"]
    assert case["conclusion"] == "brown_spot"
    while question := case["question"]:
        chances = table["zinc_shortage"][question["id"]]
        assert [x["id"] for x in question["options"]] == list(chances)
        answer = {"question": question["id"], "option": max(chances, key=chances.get)}
        case = await (await http.post(case["answers"], json=answer)).json()
        assert await (await http.post(case["answers"], json=answer)).json() == case
    assert case["conclusion"] == "zinc_shortage"

    for question, option, named in (("colour:x", "unknown", "colour:x"), ("tug", "hard", "hard")):
        refused = await http.post(case["answers"], json={"question": question, "option": option})
        assert refused.status == 400 and named in (await refused.json())["error"]
    stranger = {"cookies": {"paddyscan": "b"}, "json": {"question": "tug", "option": "slides"}}
    assert (await http.post(case["answers"], **stranger)).status == 409
