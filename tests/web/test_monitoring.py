import io
import re

import jsonschema
import openapi_spec_validator
from prometheus_client.parser import text_string_to_metric_families

from bot.channels.web.app import make_app
from tests.support import toys


async def test_prometheus_counts_scans_and_failures(http):
    for file in (toys.photo("brown_spot"), toys.photo("not_rice"), b"%PDF-1.4"):
        await http.post("/api/scans", data={"file": io.BytesIO(file)})
    families = text_string_to_metric_families(await (await http.get("/metrics")).text())
    values = {(x.name, *x.labels.values()): x.value for y in families for x in y.samples}
    assert values["paddyscan_scans_total", "photo", "diagnosis"] == 1
    assert values["paddyscan_scans_total", "photo", "not_rice"] == 1
    assert values["paddyscan_failures_total", "refused"] == 1
    assert values["paddyscan_scan_seconds_count", "photo"] == 2
    assert (values["paddyscan_pending_jobs",], values["paddyscan_ready",]) == (0, 1)


async def test_the_openapi_description_is_valid_complete_and_true(
    http, server, executors, tmp_path
):
    described = await (await http.get("/openapi.json")).json()
    openapi_spec_validator.validate(described)
    routes = {x.canonical for x in make_app(server.service, executors).router.resources()}
    for_programs = {x for x in routes if not re.match(r"/($|chat|static|drawings|openapi)", x)}
    assert {re.sub("{.*}", "*", x) for x in for_programs} == {
        re.sub("{.*}", "*", x) for x in described["paths"]
    }

    async def checked(path, response):
        operation = described["paths"][path][response.method.lower()]
        content = operation["responses"]["200" if response.ok else "4XX"]["content"]
        schema = content["application/json"]["schema"] | {"components": described["components"]}
        jsonschema.validate(answer := await response.json(), schema)
        return answer

    clip = toys.pan(tmp_path / "row.mp4").read_bytes()
    for file in (b"%PDF-1.4", clip, toys.photo("not_rice"), toys.photo("brown_spot")):
        result = await checked(
            "/api/scans", await http.post("/api/scans", data={"file": io.BytesIO(file)})
        )
    correction = await http.post(result["feedback"], json={"label": "hispa"})
    await checked("/api/scans/{sender}/{scan}/feedback", correction)
    for path in ("/api/report", "/healthz"):
        await checked(path, await http.get(path))
