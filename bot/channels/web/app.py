"""The routes."""

from functools import partial

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from bot.channels.web import assets, decisions, media_files, middleware
from bot.channels.web.access import guard
from bot.channels.web.allowance import ALLOWANCE, Allowance
from bot.channels.web.api import Api
from bot.channels.web.openapi import description
from bot.channels.web.page import Page
from bot.channels.web.pieces import Pieces
from bot.channels.web.sending import Sending
from bot.chat.context import TELEGRAM
from bot.jobs import health
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service
from storage import jobs, outbox

_STEM = r"{stem:\d+/[0-9a-f]{32}}"


def make_app(service: Service, executors: Executors) -> web.Application:
    async def healthz(_request: web.Request) -> web.Response:
        ready = await health.problem(service, executors) is None
        return web.json_response({"ready": ready}, status=200 if ready else 503)

    async def metrics(request: web.Request) -> web.StreamResponse:
        meters, store = service.meters, service.store
        meters.ready.set(await health.problem(service, executors) is None)
        meters.pending_jobs.set(await store.read(jobs.count_pending))
        meters.unsent.set(await store.read(outbox.count, TELEGRAM))
        return await make_aiohttp_handler(meters.registry)(request)

    async def openapi(_request: web.Request) -> web.Response:
        return web.json_response(description())

    api, page = Api(service), Page(service, executors)
    media = partial(media_files.serve, service)
    pieces, sending = Pieces(service), Sending(service)
    app = web.Application(
        middlewares=[middleware.errors_as_json, middleware.end_stalled, guard(service.settings)]
    )
    app[ALLOWANCE] = Allowance(service)
    app.on_response_prepare.append(middleware.add_security_headers)
    app.on_shutdown.append(page.close)
    app.add_routes(
        [
            web.get("/", page.index),
            web.get("/static/{name}", assets.static),
            web.get("/drawings/{name:.+}.svg", assets.drawing),
            web.get("/chat", page.messages),
            web.post("/chat", sending.take),
            web.get("/chat/uploads/{key}", pieces.progress),
            web.put("/chat/uploads/{key}", pieces.receive),
            web.delete("/chat/uploads/{key}", pieces.withdraw),
            web.get("/healthz", healthz),
            web.get("/metrics", metrics),
            web.get("/openapi.json", openapi),
            web.post("/api/scans", api.scan),
            web.post(f"/api/scans/{_STEM}/feedback", api.feedback),
            web.post(f"/api/scans/{_STEM}/answers", api.answer),
            *decisions.routes(service, f"/api/scans/{_STEM}"),
            web.get("/api/key", api.key),
            web.get("/api/report", api.report),
            web.get(f"/media/{_STEM}" + r"{ending:(?:\.[a-z0-9]{1,8}){1,2}}", media),
        ]
    )
    return app
