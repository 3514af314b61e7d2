"""The first page: what is rising and where, fields over their threshold, and who is waiting."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field
from sqlite_utils import Database

from bot.channels.console.visit import Routes, Visit
from bot.chat.handlers import outbreaks
from bot.reports import field_map
from bot.reports.counts import amount, level
from bot.reports.geography.view import LAYERS
from bot.reports.summary import last
from bot.reports.trends import trends
from storage import alerts, case_lists, counts
from storage.case_lists import Selection
from storage.tallies import Scope

PERIODS = {7: "Week", 14: "Two weeks", 30: "Month"}
SHOWN = 8
MAP_SIDE = 600
routes = Routes("expert")


class Period(BaseModel):
    days: Annotated[int, Field(gt=0, le=max(PERIODS))] = 7


@routes.get("")
@routes.get("/")
async def overview(visit: Visit) -> web.Response:
    days, tiles = visit.query(Period).days, visit.service.settings.map_tiles

    def gather(db: Database) -> dict[str, Any]:
        found = trends(db, scope := last(days))
        waiting = case_lists.matching(db, Selection("asked"), SHOWN + 1)
        located = [area for trend in found for area in trend.areas]
        return {
            "since": scope.since,
            "trends": found,
            "waiting": case_lists.summaries(db, waiting),
            "outbreaks": alerts.proposed(db, last(outbreaks.RECENT_DAYS).since),
            "over": _over_threshold(db, scope),
            "map": _map(located, tiles) if located else None,
        }

    values = await visit.read(gather)
    return visit.page("overview.html", days=days, periods=PERIODS, shown=SHOWN, **values)


def _over_threshold(db: Database, scope: Scope) -> list[dict[str, Any]]:
    over = counts.over_threshold(db, scope)
    cases = case_lists.summaries(db, [count.case_id for count in over[:100]])
    return [
        case
        | {
            "count": count,
            "amount": amount(count.figure or 0, count.unit),
            "threshold": level(count.threshold, count.threshold_up_to, count.unit),
        }
        for case, count in zip(cases, over, strict=False)
    ]


def _map(findings: field_map.Findings, tiles: str | None) -> dict[str, Any]:
    laid_out = field_map.lay_out(findings, MAP_SIDE)
    view = laid_out.view
    paths = {
        layer: "".join("M" + " ".join(map(str, x.ravel().tolist())) for x in view.lines(layer))
        for layer in LAYERS
    }
    return {
        "side": MAP_SIDE,
        "paths": paths,
        "tiles": view.tiles(tiles) if tiles else [],
        "towns": [] if tiles else view.towns(),
        "ruler": view.ruler(),
        "dots": laid_out.dots,
        "colours": {label: f"#{bytes(x).hex()}" for label, x in laid_out.colours.items()},
    }
