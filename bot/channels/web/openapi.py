"""The OpenAPI description of the routes for programs, derived from their pydantic models."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from bot.channels.web import schemas
from bot.channels.web.decision_schemas import DecisionView, FieldCount, FollowUp
from inference.result import PRIVATE_FIELDS

Schema = dict[str, Any]
_REFERENCE = "#/components/schemas/{model}"
_SCAN = "/api/scans/{sender}/{scan}"


class Operation(NamedTuple):
    summary: str
    gives: Sequence[type[BaseModel] | str]
    """One of these models, or of these media types."""
    takes: type[BaseModel] | None = None


_OPERATIONS = {
    "post /api/scans": Operation(
        "Scan a photo or a clip.", [schemas.ScannedPhoto, schemas.ScannedClip]
    ),
    f"post {_SCAN}/feedback": Operation(
        "Confirm or correct a scan.", [schemas.Findings], schemas.Judgement
    ),
    f"post {_SCAN}/answers": Operation(
        "Answer one of the key's questions.", [schemas.CaseView], schemas.KeyAnswer
    ),
    f"get {_SCAN}/decision": Operation("What to count, and whether to spend.", [DecisionView]),
    f"post {_SCAN}/decision": Operation("Give a count from the field.", [DecisionView], FieldCount),
    f"post {_SCAN}/follow-up": Operation("Say how the problem went.", [FollowUp], FollowUp),
    "get /api/key": Operation("The table that the key uses.", [schemas.KeyTable]),
    "get /api/report": Operation("Count the sender's scans.", [schemas.Report]),
    "get /media/{sender}/{file}": Operation("A labelled file.", ["image/jpeg", "video/mp4"]),
    "get /healthz": Operation("200 while scans can be answered, or else 503.", [schemas.Health]),
    "get /metrics": Operation("Figures for Prometheus.", ["text/plain"]),
}


def description() -> Schema:
    paths: Schema = {}
    for route, operation in _OPERATIONS.items():
        method, path = route.split()
        paths.setdefault(path, {})[method] = _described(operation, path)
    file = {"type": "string", "contentMediaType": "application/octet-stream"}
    form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
    days = {"type": "integer", "default": 30, "minimum": 0}
    paths["/api/scans"]["post"]["requestBody"] = _body({"multipart/form-data": {"schema": form}})
    paths["/api/report"]["get"]["parameters"] = [{"name": "days", "in": "query", "schema": days}]
    stage = {"name": "stage", "in": "query", "schema": {"type": "string"}}
    paths[f"{_SCAN}/decision"]["get"]["parameters"].append(stage)
    paths["/healthz"]["get"]["security"] = []
    return {
        "openapi": "3.1.0",
        "info": {"title": "paddyscan", "version": version("paddyscan")},
        "paths": paths,
        "security": [{}, {"key": []}],
        "components": {
            "schemas": _schemas(),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _schemas() -> Schema:
    used = [y for x in _OPERATIONS.values() for y in (*x.gives, x.takes) if isinstance(y, type)]
    models: list[type[BaseModel]] = [*used, schemas.Failure]
    _, document = models_json_schema(
        [(x, "serialization") for x in models], ref_template=_REFERENCE
    )
    for schema in document["$defs"].values():
        if "properties" in schema:
            shown = {x: y for x, y in schema["properties"].items() if x not in PRIVATE_FIELDS}
            required = [x for x in schema.get("required", ()) if x in shown]
            schema.update(properties=shown, required=required)
    for model in (schemas.ScannedPhoto, schemas.ScannedClip):
        labels = {"type": "array", "items": {"type": "string"}}
        document["$defs"][model.__name__]["properties"]["candidates"] = labels
    return dict(document["$defs"])


def _described(operation: Operation, path: str) -> Schema:
    failure = {"description": "It was refused.", "content": _content([schemas.Failure])}
    success = {"description": "Done.", "content": _content(operation.gives)}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", path)
    ]
    body = {"requestBody": _body(_content([operation.takes]))} if operation.takes else {}
    responses = {"200": success, "4XX": failure}
    return {"summary": operation.summary, "parameters": parameters, "responses": responses} | body


def _content(kinds: Sequence[type[BaseModel] | str]) -> Schema:
    models = [{"$ref": _REFERENCE.format(model=x.__name__)} for x in kinds if isinstance(x, type)]
    if not models:
        return {str(kind): {} for kind in kinds}
    return {"application/json": {"schema": {"oneOf": models} if models[1:] else models[0]}}


def _body(content: Schema) -> Schema:
    return {"required": True, "content": content}
