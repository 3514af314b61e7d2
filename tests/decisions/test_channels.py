from tests.support import toys
from tests.support.counting import SPEND, pass_days
from tests.web.test_api import scan


async def named(http, label):
    result = await scan(http, toys.photo("brown_spot"))
    await http.post(result["feedback"], json={"label": label})
    return result


async def test_a_program_counts_and_gets_a_decision(http):
    result = await named(http, "stem_borer")
    path = result["decision"]
    before = await (await http.get(path)).json()
    assert (before["problem"], before["stage"], before["decision"]) == ("stem_borer", None, None)
    threshold = (await (await http.get(path, params={"stage": "tillering"})).json())["threshold"]
    assert (threshold["level"], threshold["unit"], threshold["places"]) == (10, "percent", 20)

    count = {"stage": "tillering", "out_of": 10}
    under = await (await http.post(path, json=count | {"total": 19})).json()
    assert (under["figure"], under["decision"]) == (9.5, "wait")
    over = await (await http.post(path, json=count | {"samples": [0, 4] * 10})).json()
    assert (over["figure"], over["decision"]) == (20, "ask_adviser")
    assert "Kerala Agricultural University" in over["text"]
    assert await (await http.get(path)).json() == over
    assert (await http.post(result["follow_up"], json={"outcome": "worse"})).status == 200

    await http.post(result["feedback"], json={"label": "false_smut"})
    after = await (await http.get(path)).json()
    assert (after["figure"], after["threshold"]) == (None, None)
    assert after["decision"] == "spray_cannot_help"


async def test_a_bad_count_gets_a_4xx_that_names_the_cause(http):
    result = await named(http, "hispa")
    path, known = result["decision"], {"stage": "tillering"}
    for body, status, cause in (
        ({"total": 3}, 400, "`stage`"),
        ({"stage": "flowering", "total": 3}, 400, "'flowering'"),
        ({"stage": "booting", "total": 3}, 409, "No threshold"),
        (known | {"total": -1}, 400, "outside 0 to"),
        (known | {"total": 10**30}, 400, "outside 0 to"),
        (known | {"total": True}, 400, "Send JSON"),
        (known | {"total": 3, "out_of": 5}, 400, "`out_of`"),
        (known | {"samples": [1, 2]}, 400, "20 numbers"),
        (known | {"samples": [1] * 20, "total": 20}, 400, "either"),
    ):
        response = await http.post(path, json=body)
        assert response.status == status and cause in (await response.json())["error"], body
    assert (await (await http.get(path)).json())["stage"] is None
    assert (await http.post(result["follow_up"], json={"outcome": "dead"})).status == 400
    assert (await http.get(path, headers={"Cookie": "paddyscan=another"})).status == 404
    assert (await http.get((await named(http, "healthy"))["decision"])).status == 409


async def test_a_count_and_its_follow_up_outlive_restarts_in_telegram(serve, rina):
    async with serve():
        diagnosis = await rina.shows(toys.photo("sheath_blight"))
        await rina.taps(diagnosis, SPEND)
        await rina.taps(await rina.reads(), "Heads out")
        await rina.api.until(lambda: "How many stems" in rina.api.sent[-1].text)
        rina.send(text="১০")
        await rina.api.until(lambda: "Hill 1 of 20" in rina.api.sent[-1].text)
    async with serve() as server:
        card = await rina.changes(rina.api.sent[-1], "one total")
        answer = await rina.changes(card, "30")
        assert "Ask an adviser about treatment today" in answer.text and "15%" in answer.text
        await server.service.store.write(pass_days, 8)
    async with serve():
        await rina.api.until(lambda: "How is it now?" in rina.api.sent[-1].text)
        assert "Show an adviser today." in (await rina.changes(rina.api.sent[-1], "Worse")).text
    assert diagnosis.text.startswith("Sheath blight\n")
