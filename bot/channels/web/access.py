"""Who may use the page and the API, and who a request is from."""

import hmac
import secrets
from urllib.parse import parse_qsl, unquote, unquote_plus

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from bot.channels.web import assets
from bot.chat.context import API, WEB
from bot.chat.messages import Content, Incoming
from bot.config.settings import Settings, is_loopback
from bot.content.language import supported
from storage.digests import digest_of

WEBHOOK_PATH = "/telegram"
# These hold nothing private, or check a secret of their own.
_WITHOUT_KEY = ("static", "drawings", "admin")
_BROWSER_COOKIE, _KEY_COOKIE = "paddyscan", "paddyscan_key"
_COOKIE_SECONDS = 400 * 86400


class Rejection(Exception):
    def __init__(self, status: int, sentence: str) -> None:
        self.status = status
        self.sentence = sentence


def guard(settings: Settings) -> Middleware:
    key = settings.key.get_secret_value() if settings.key else None

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in ("/healthz", WEBHOOK_PATH):
            return await handler(request)
        _check_site(request, key)
        if key is None or request.path[1:].partition("/")[0] in _WITHOUT_KEY:
            return await handler(request)
        if request.path == "/" and (
            request.method == "POST" or "key" in request.query or not _has_key(request, key)
        ):
            return await _sign_in(request, key)
        if not _has_key(request, key):
            raise Rejection(401, "This server needs its key. Open the link that ends in ?key=…")
        return await handler(request)

    return guarded


def sender(request: web.Request) -> tuple[str, str]:
    """A browser is its cookie. Programs, which have none, share one account."""
    cookie = request.cookies.get(_BROWSER_COOKIE)
    return (WEB, digest_of(cookie)) if cookie else (API, API)


def incoming(request: web.Request, content: Content) -> Incoming:
    channel, account = sender(request)
    language = browser_language(request) if channel == WEB else None
    return Incoming(channel, account, account, content, language=language)


def browser_language(request: web.Request) -> str | None:
    accepted = request.headers.get("Accept-Language", "").split(",")
    return next(filter(None, (supported(part.partition(";")[0]) for part in accepted)), None)


def is_https(request: web.Request) -> bool:
    """A proxy says so in a header. Whoever forges one only loses their own cookies."""
    told = [x.get("proto", "") for x in request.forwarded]
    told += request.headers.get("X-Forwarded-Proto", "").split(",")
    return request.secure or "https" in (x.strip().lower() for x in told)


def identify_browser(request: web.Request, response: web.StreamResponse) -> None:
    """Gives a new browser its cookie, and makes a known one's last longer."""
    cookie = request.cookies.get(_BROWSER_COOKIE) or secrets.token_urlsafe(24)
    _remember(request, response, _BROWSER_COOKIE, cookie)


def _check_site(request: web.Request, key: str | None) -> None:
    origin = request.headers.get("Origin")
    if origin and origin.partition("://")[2] != request.host:
        raise Rejection(403, "Other sites may not use this server.")
    # A site can point its own name at 127.0.0.1, but cannot hide that name.
    if key is None and not is_loopback(_host(request)):
        raise Rejection(403, "Open this page as localhost, or set PADDYSCAN_KEY.")


def _has_key(request: web.Request, key: str, typed: str = "") -> bool:
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    # People paste a key into the link as it is, so a "+" or "&" in it may stand unescaped.
    pasted = request.rel_url.raw_query_string.partition("key=")[2]
    spellings = [read(x) for x in (pasted, typed) for read in (str, unquote, unquote_plus)]
    offered = [
        *map(digest_of, (bearer, request.query.get("key", ""), *spellings)),
        request.cookies.get(_KEY_COOKIE, ""),
    ]
    return any(x.isascii() and hmac.compare_digest(x, digest_of(key)) for x in offered)


async def _sign_in(request: web.Request, key: str) -> web.Response:
    """Takes the key from the link or the form, or else shows the form."""
    form = dict(parse_qsl((await request.read()).decode(errors="replace")))
    typed = form.get("key", "").strip()
    if not _has_key(request, key, typed):
        wrong = bool(typed) or "key" in request.query
        return assets.render("key.html", browser_language(request) or "en", 401, wrong=wrong)
    response = web.Response(status=303, headers={"Location": "/"})
    _remember(request, response, _KEY_COOKIE, digest_of(key))
    return response


def _host(request: web.Request) -> str:
    try:
        return URL.build(authority=request.host).host or ""
    except ValueError:
        return ""


def _remember(request: web.Request, response: web.StreamResponse, name: str, value: str) -> None:
    secure = is_https(request)
    response.set_cookie(
        name, value, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax", secure=secure
    )
