"""The first page."""

from aiohttp import web

from bot.channels.console.visit import Routes, Visit

routes = Routes("expert")


@routes.get("")
@routes.get("/")
async def overview(visit: Visit) -> web.Response:
    return visit.page("base.html")
