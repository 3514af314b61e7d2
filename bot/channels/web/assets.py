"""Serves the page's own files, compressed, and renders its HTML."""

import gzip
import hashlib
import json
from functools import cache
from pathlib import Path

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.channels.web.words import page_words
from bot.content.drawings import drawing_path
from bot.content.language import LANGUAGES

_STATIC = Path(__file__).with_name("static")
_TEMPLATES = Path(__file__).with_name("templates")
_SERVICE_WORKER = "service-worker.js"
# Python's own table comes from the system, and on Windows may call a script plain text.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
_environment = Environment(
    loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
)
_environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


def render(template: str, language: str, status: int = 200, **values: object) -> web.Response:
    html = _environment.get_template(template).render(
        language=language,
        languages=LANGUAGES,
        words=page_words(language),
        modules=[x for x in _offline_files() if x.endswith(".js")],
        **values,
    )
    response = web.Response(text=html, content_type="text/html", status=status)
    response.headers["Cache-Control"] = "no-store"
    response.enable_compression()
    return response


async def static(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if name not in _files():
        raise web.HTTPNotFound
    if name != _SERVICE_WORKER:
        return _cacheable(request, _files()[name], _TYPES[Path(name).suffix])
    constants = f'const VERSION = "{_version()}", FILES = {json.dumps(_offline_files())};\n'
    response = _cacheable(request, constants.encode() + _files()[name], _TYPES[".js"])
    response.headers["Service-Worker-Allowed"] = "/"
    return response


async def drawing(request: web.Request) -> web.Response:
    path = drawing_path(request.match_info["name"])
    if path is None:
        raise web.HTTPNotFound
    response = _cacheable(request, path.read_bytes(), _TYPES[".svg"])
    response.headers["Cache-Control"] = "max-age=86400"
    return response


def _cacheable(request: web.Request, body: bytes, content_type: str) -> web.Response:
    tag = hashlib.sha256(body).hexdigest()[:16]
    headers = {"Cache-Control": "no-cache", "ETag": f'W/"{tag}"', "Vary": "Accept-Encoding"}
    if any(x.value == tag for x in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
    return web.Response(body=body, content_type=content_type, headers=headers)


@cache
def _files() -> dict[str, bytes]:
    return {x.name: x.read_bytes() for x in sorted(_STATIC.iterdir()) if x.suffix in _TYPES}


def _offline_files() -> list[str]:
    """What the page needs in order to open."""
    others = (_SERVICE_WORKER, "key.js")
    return [f"/static/{x}" for x in _files() if x not in others and not x.endswith(".png")]


@cache
def _version() -> str:
    templates = (x.read_bytes() for x in sorted(_TEMPLATES.rglob("*.*")))
    return hashlib.sha256(b"".join([*_files().values(), *templates])).hexdigest()[:16]
