"""Reads and writes the JSON bodies of the API."""

from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError

from bot.channels.web.access import Rejection

Body = TypeVar("Body", bound=BaseModel)


async def read_json(request: web.Request, model: type[Body], example: str) -> Body:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError:
        raise Rejection(400, f"Send JSON such as {example}.") from None


def json_of(body: BaseModel) -> web.Response:
    return web.json_response(text=body.model_dump_json())
