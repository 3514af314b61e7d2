"""Messages to many farmers, and the warnings that the bot proposes."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field
from sqlite_utils import Database

from bot.channels.console.filters import Area, area_choices, label_choices
from bot.channels.console.rendering import counted
from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat import broadcasting
from bot.chat.handlers import outbreaks
from bot.reports.geography.places import area_centre
from storage import broadcasts
from storage.alerts import Circle
from storage.broadcasts import Audience

SHOWN = 20
routes = Routes("admin")


class Draft(BaseModel):
    text: str = ""
    label: str | None = None
    area: Area | None = None
    kilometres: Annotated[int, Field(gt=0, le=1000)] = 15

    @property
    def audience(self) -> Audience:
        near = Circle(*area_centre(self.area), self.kilometres) if self.area else None
        return Audience(near, self.label)


class Decision(BaseModel):
    warn: bool = False


@routes.get("/messages")
async def compose(visit: Visit) -> web.Response:
    return await _page(visit, Draft())


@routes.post("/messages")
async def preview(visit: Visit) -> web.Response:
    """What is sent is the stored draft, so it is exactly what was previewed, and goes once."""
    draft = await visit.form(Draft)
    draft_id = await visit.service.transact(
        broadcasting.draft, draft.text, draft.audience, visit.member.id
    )
    return await _page(
        visit,
        draft,
        message=broadcasting.as_message(await visit.read(broadcasting.unsent, draft_id)),
        readers=await visit.read(broadcasting.count_readers, draft.audience),
        draft_id=draft_id,
    )


@routes.post("/messages/{id:#}")
async def send(visit: Visit) -> web.Response:
    readers = await visit.service.transact(broadcasting.send, visit.number("id"))
    return redirect("/admin/messages", f"It is on its way to {counted(readers, 'farmer')}.")


@routes.post("/outbreaks/{id:#}")
async def settle(visit: Visit) -> web.Response:
    warn = (await visit.form(Decision)).warn
    readers = await visit.service.transact(outbreaks.settle, visit.number("id"), warn)
    return redirect("/admin", f"Warned {counted(readers, 'farmer')}." if warn else "Dismissed.")


async def _page(visit: Visit, draft: Draft, **values: object) -> web.Response:
    def gather(db: Database) -> dict[str, Any]:
        return {"areas": area_choices(db, draft.area), "sent": broadcasts.latest_sent(db, SHOWN)}

    return visit.page(
        "messages.html",
        draft=draft,
        labels=label_choices(),
        longest_text=broadcasting.LONGEST_TEXT,
        problem_days=broadcasts.PROBLEM_DAYS,
        **await visit.read(gather) | values,
    )
