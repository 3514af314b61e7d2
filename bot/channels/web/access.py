"""Who may use the page and the API, and who a request is from."""

import hashlib
import hmac
import json
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from bot.chat.context import API, WEB
from bot.chat.messages import Content, Incoming
from bot.config.settings import Settings, is_loopback
from bot.content.language import supported
from bot.jobs.service import cannot_store_yet

WEBHOOK_PATH = "/telegram"
"""It checks Telegram's secret instead of the key."""
_BROWSER_COOKIE, _KEY_COOKIE = "paddyscan", "paddyscan_key"
_COOKIE_SECONDS = 400 * 86400
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Rejection(Exception):
    def __init__(self, status: int, sentence: str) -> None:
        self.status = status
        self.sentence = sentence


def guard(settings: Settings) -> Middleware:
    key = settings.key.get_secret_value() if settings.key else None

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path not in ("/healthz", WEBHOOK_PATH):
                _check(request, key)
            if key and request.path == "/" and "key" in request.query:
                response: web.StreamResponse = web.Response(status=303, headers={"Location": "/"})
                _remember(request, response, _KEY_COOKIE, _digest(key))
            else:
                response = await handler(request)
        except Rejection as rejection:
            response = _error(rejection.status, rejection.sentence)
        except web.HTTPClientError as error:
            response = _error(error.status, f"{error.reason}.")
        except Exception as error:
            if not cannot_store_yet(error):
                raise
            response = _error(507, "The server cannot store anything just now. Try again later.")
        response.headers.update(_HEADERS)
        return response

    return guarded


def sender(request: web.Request) -> tuple[str, str]:
    """A browser is its cookie. Programs, which have none, share one account."""
    cookie = request.cookies.get(_BROWSER_COOKIE)
    return (WEB, _digest(cookie)) if cookie else (API, API)


def incoming(request: web.Request, content: Content) -> Incoming:
    channel, account = sender(request)
    tags = (
        part.partition(";")[0] for part in request.headers.get("Accept-Language", "").split(",")
    )
    language = next(filter(None, map(supported, tags)), None) if channel == WEB else None
    return Incoming(channel, account, account, content, language=language)


def identify_browser(request: web.Request, response: web.StreamResponse) -> None:
    cookie = request.cookies.get(_BROWSER_COOKIE) or secrets.token_urlsafe(24)
    _remember(request, response, _BROWSER_COOKIE, cookie)


def _check(request: web.Request, key: str | None) -> None:
    origin = request.headers.get("Origin")
    if origin and origin.partition("://")[2] != request.host:
        raise Rejection(403, "Other sites may not use this server.")
    if key is None:
        # A site can point its own name at 127.0.0.1, but cannot hide that name.
        if not is_loopback(_host(request)):
            raise Rejection(403, "Open this page as localhost, or set PADDYSCAN_KEY.")
        return
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    offered = (
        _digest(bearer),
        _digest(request.query.get("key", "")),
        request.cookies.get(_KEY_COOKIE, ""),
    )
    if not any(x.isascii() and hmac.compare_digest(x, _digest(key)) for x in offered):
        raise Rejection(401, "This server needs its key. Open the link that ends in ?key=…")


def _host(request: web.Request) -> str:
    try:
        return URL.build(authority=request.host).host or ""
    except ValueError:
        return ""


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _remember(request: web.Request, response: web.StreamResponse, name: str, value: str) -> None:
    response.set_cookie(
        name, value, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax", secure=request.secure
    )


def _error(status: int, sentence: str) -> web.Response:
    body = json.dumps({"error": sentence}, ensure_ascii=False)
    return web.json_response(text=body, status=status)
