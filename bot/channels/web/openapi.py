"""The OpenAPI description of the routes for programs. Results come from their own models."""

from importlib.metadata import version
from typing import Any

from bot.channels.web.api import Judgement
from inference.result import PRIVATE_FIELDS, ClipResult, PhotoResult

Schema = dict[str, Any]
_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}


def description() -> Schema:
    upload = _object(file={"type": "string", "contentMediaType": "application/octet-stream"})
    counts = {"type": "object", "additionalProperties": _object(cases=_WHOLE, confirmed=_WHOLE)}
    tally = dict.fromkeys(("days", "cases", "confirmed", "undecided"), _WHOLE)
    days = {"name": "days", "in": "query", "schema": _WHOLE | {"default": 30, "minimum": 0}}
    schemas = _results()
    result = {"oneOf": [{"$ref": f"#/components/schemas/{x}Result"} for x in ("Photo", "Clip")]}
    paths = {
        "/api/scans": {
            "post": _operation("Scan a photo or a clip.", _json(result))
            | {"requestBody": _body({"multipart/form-data": {"schema": upload}})}
        },
        "/api/scans/{sender}/{scan}/feedback": {
            "parameters": _in_path("sender", "scan"),
            "post": _operation(
                "Confirm or correct a scan. The path is its result's `feedback`.",
                _json(_object(findings={"type": "array", "items": _TEXT})),
            )
            | {"requestBody": _body(_json(Judgement.model_json_schema()))},
        },
        "/api/report": {
            "parameters": [days],
            "get": _operation(
                "Count the sender's scans.", _json(_object(**tally, by_label=counts))
            ),
        },
        "/media/{sender}/{file}": {
            "parameters": _in_path("sender", "file"),
            "get": _operation(
                "A labelled file. The path is its result's `output`.",
                {"image/jpeg": {}, "video/mp4": {}},
            ),
        },
        "/healthz": {
            "get": _operation(
                "200 once scans can be answered, and 503 before.",
                _json(_object(ready={"type": "boolean"})),
            )
            | {"security": []}
        },
        "/metrics": {"get": _operation("Figures for Prometheus.", {"text/plain": {}})},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "paddyscan", "version": version("paddyscan")},
        "paths": paths,
        "security": [{}, {"key": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _results() -> dict[str, Schema]:
    schemas: dict[str, Schema] = {}
    links = dict.fromkeys(("file", "output", "feedback"), _TEXT)
    for model in (PhotoResult, ClipResult):
        schema = model.model_json_schema(
            ref_template="#/components/schemas/{model}", mode="serialization"
        )
        shown = {x: y for x, y in schema["properties"].items() if x not in PRIVATE_FIELDS}
        schemas |= schema.get("$defs", {})
        schemas[model.__name__] = {
            "type": "object",
            "properties": shown | links | {"candidates": {"type": "array", "items": _TEXT}},
            "required": [name for name in shown | links if name != "flaw"],
        }
    return schemas


def _operation(summary: str, content: Schema) -> Schema:
    failure = {"description": "The cause, in a sentence.", "content": _json(_object(error=_TEXT))}
    responses = {"200": {"description": "Done.", "content": content}, "4XX": failure}
    return {"summary": summary, "responses": responses}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _body(content: Schema) -> Schema:
    return {"required": True, "content": content}


def _in_path(*names: str) -> list[Schema]:
    return [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in names]
