"""The routes."""

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from bot.channels.web.access import guard, sender
from bot.channels.web.api import Api
from bot.channels.web.openapi import description
from bot.channels.web.page import STATIC, Page
from bot.chat.context import API, TELEGRAM
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from storage import farmers, jobs, outbox

_STEM = r"{stem:\d+/[0-9a-f]{32}}"


def make_app(service: Service, executors: Executors) -> web.Application:
    async def health(_request: web.Request) -> web.Response:
        return web.json_response({"ready": executors.ready}, status=200 if executors.ready else 503)

    async def metrics(request: web.Request) -> web.StreamResponse:
        meters, store = service.meters, service.store
        meters.ready.set(executors.ready)
        meters.pending_jobs.set(await store.read(jobs.count_pending))
        meters.unsent.set(await store.read(outbox.count, TELEGRAM))
        return await make_aiohttp_handler(meters.registry)(request)

    async def openapi(_request: web.Request) -> web.Response:
        return web.json_response(description())

    async def media(request: web.Request) -> web.StreamResponse:
        """A browser's files are for it alone; a program's, for whoever it gives the link to."""
        name = request.match_info["stem"] + request.match_info["ending"]
        for account in (sender(request), (API, API)):
            owner = await service.store.read(farmers.find, *account)
            if owner and name.startswith(f"{owner.id}/") and service.media.path(name).is_file():
                headers = {"Cache-Control": "private, no-cache"}
                return web.FileResponse(service.media.path(name), headers=headers)
        raise web.HTTPNotFound

    api, page = Api(service), Page(service, executors)
    app = web.Application(middlewares=[guard(service.settings)])
    app.on_shutdown.append(page.close)
    app.add_routes(
        [
            web.get("/", page.index),
            web.static("/static", STATIC),
            web.get("/chat", page.messages),
            web.post("/chat", page.say),
            web.post("/chat/files", page.upload),
            web.get("/healthz", health),
            web.get("/metrics", metrics),
            web.get("/openapi.json", openapi),
            web.post("/api/scans", api.scan),
            web.post(f"/api/scans/{_STEM}/feedback", api.feedback),
            web.post(f"/api/scans/{_STEM}/answers", api.answer),
            web.get("/api/key", api.key),
            web.get("/api/report", api.report),
            web.get(f"/media/{_STEM}" + r"{ending:(?:\.[a-z0-9]{1,8}){1,2}}", media),
        ]
    )
    return app
