"""Every case, as a grid of photos."""

from typing import Any

from aiohttp import web
from sqlite_utils import Database

from bot.channels.console.filters import STATES, Filters, area_choices, label_choices
from bot.channels.console.visit import Routes, Visit
from inference.models.registry import Role
from storage import case_lists

PAGE = 48
routes = Routes("expert")


@routes.get("/cases")
async def grid(visit: Visit) -> web.Response:
    filters = visit.query(Filters)

    def gather(db: Database) -> dict[str, Any]:
        end = filters.page * PAGE
        case_ids = case_lists.matching(db, filters.selection, end + 1)
        own_classes = visit.service.settings.registry.base_labels(Role.CLASSIFIER)
        return {
            "cases": case_lists.summaries(db, case_ids[end - PAGE : end]),
            "more": len(case_ids) > end,
            "areas": area_choices(db, filters.area),
            "labels": label_choices(*own_classes),
        }

    return visit.page("grid.html", filters=filters, states=STATES, **await visit.read(gather))
