"""The console as an application of its own, to be mounted at /admin."""

from collections.abc import AsyncIterator
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError
from yarl import URL

from bot.cases.actions import NotAllowed
from bot.channels.console import access, pages
from bot.channels.console.pages.model import RETRAINING, Retraining
from bot.channels.console.rendering import render
from bot.channels.console.visit import READER, SERVICE, VISIT, Route
from bot.chat.turn import Refusal
from bot.config.settings import Settings
from bot.jobs.service import Service, cannot_store_yet
from inference.errors import InputError
from storage.database import Store

ROUTES: list[Route] = [*access.routes]
for _module in iter_modules(pages.__path__):
    ROUTES += import_module(f"{pages.__name__}.{_module.name}").routes


def make_console(service: Service) -> web.Application:
    app = web.Application(middlewares=[_errors_as_pages])
    app[SERVICE] = service
    app.cleanup_ctx.append(_resources)
    app.on_response_prepare.append(partial(_add_headers, service.settings))
    app.add_routes(
        [
            web.static("/static", Path(__file__).with_name("static")),
            web.get("/sign-in/{link}", access.offer),
            web.post("/sign-in/{link}", access.sign_in),
            *(web.route(x.method, x.path, access.guarded(x)) for x in ROUTES),
        ]
    )
    return app


async def _resources(app: web.Application) -> AsyncIterator[None]:
    app[READER] = Store(app[SERVICE].settings.database)
    app[RETRAINING] = Retraining(app[SERVICE])
    yield
    await app[RETRAINING].stop()
    app[READER].close()


@web.middleware
async def _errors_as_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (InputError, Refusal) as error:
        status, sentence = 400, str(error)
    except ValidationError as error:
        first = error.errors()[0]
        status, sentence = 400, f"Check “{'.'.join(map(str, first['loc'][:1]))}”. {first['msg']}."
    except NotAllowed:
        status, sentence = 400, "That is not a label which this case can have."
    except web.HTTPNotFound:
        status, sentence = 404, "There is no such page. If it was a farmer's, they have erased it."
    except web.HTTPClientError as error:
        status, sentence = error.status, error.text or error.reason
    except Exception as error:
        if not cannot_store_yet(error):
            raise
        status, sentence = 507, "The server cannot store anything just now. Try again later."
    return render("error.html", status, visit=request.get(VISIT), sentence=sentence)


async def _add_headers(
    settings: Settings, request: web.Request, response: web.StreamResponse
) -> None:
    response.headers["Content-Security-Policy"] = _content_policy(settings)
    # Tile servers ask which site is calling. They never learn the path.
    response.headers["Referrer-Policy"] = "strict-origin" if settings.map_tiles else "same-origin"
    # A browser's copy of a farmer's photo would outlive an erasure, or a removal.
    is_public = request.path.startswith("/admin/static/")
    response.headers["Cache-Control"] = "no-cache" if is_public else "no-store"


def _content_policy(settings: Settings) -> str:
    tiles = URL(settings.map_tiles).origin() if settings.map_tiles else ""
    return (
        f"default-src 'self'; img-src 'self' data: {tiles};"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
