"""The list of farmers."""

from typing import Any

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.channels.console.filters import PageNumber
from bot.channels.console.visit import Routes, Visit
from storage import activity, fields

PAGE = 50
routes = Routes("expert")


class Search(BaseModel):
    name: str = ""
    page: PageNumber = 1


@routes.get("/farmers")
async def listing(visit: Visit) -> web.Response:
    search = visit.query(Search)

    def gather(db: Database) -> list[dict[str, Any]]:
        skip = (search.page - 1) * PAGE
        rows = activity.farmers_by_contact(db, search.name.strip(), skip, PAGE + 1)
        return [row | {"fields": fields.of_farmer(db, row["id"])} for row in rows]

    found = await visit.read(gather)
    return visit.page("farmers.html", search=search, farmers=found[:PAGE], more=len(found) > PAGE)
