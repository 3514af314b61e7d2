"""An expert's question or note to the farmer of a case."""

from typing import Any, Literal

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.cases import log
from bot.channels.console.filters import Filters
from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat import talking, verdicts
from bot.chat.context import Context
from bot.chat.typed_message import within
from inference import outputs
from inference.errors import InputError
from inference.media import voice
from storage import case_messages, staff
from storage.media import Media

_ENDINGS = {"voice": voice.ENDING, "photo": outputs.CLEAN_PHOTO}
routes = Routes("expert")


class Words(BaseModel):
    kind: Literal["question", "note"] = "question"
    text: str = ""


@routes.post("/cases/{id:#}/talk")
async def write(visit: Visit) -> web.Response:
    filters, words, case_id = visit.query(Filters), await visit.form(Words), visit.number("id")

    def send(context: Context) -> None:
        if (case := log.load(context.db, case_id)) is None:
            raise web.HTTPNotFound
        if words.kind == "question":
            talking.ask_farmer(context, case, words.text, visit.member.id)
        elif case.state.verdict:
            text = within(words.text, talking.LONGEST_TEXT)
            verdicts.add_note(context, case, text, visit.member.id)
        else:
            raise InputError("A note goes with a verdict. Give one first.")

    await visit.service.transact(send)
    return redirect(filters.url(f"/cases/{case_id}"), f"Your {words.kind} is on its way.")


def conversation(db: Database, media: Media, case_id: int) -> list[dict[str, Any]]:
    """Each message with its author's name, and its file if that is still stored."""
    messages = []
    for message in case_messages.of_case(db, case_id):
        name = message.stem + _ENDINGS[message.kind] if message.stem else None
        author = staff.get(db, message.author_id).title if message.author_id else None
        file = name if name and media.path(name).exists() else None
        messages.append(vars(message) | {"author": author, "file": file})
    return messages
