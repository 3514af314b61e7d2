"""Signing in, and the checks that stand before every other route."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.channels.console.rendering import render
from bot.channels.console.visit import READER, SERVICE, VISIT, Route, Routes, Visit, redirect
from bot.channels.web.access import is_https
from storage import sign_ins

SESSION_COOKIE = "paddyscan_staff"
routes = Routes("expert")


def guarded(route: Route) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        session = request.cookies.get(SESSION_COOKIE, "")
        member = await request.app[READER].read(sign_ins.holder, "session", session)
        if member is None:
            return render("signed_out.html", 401)
        visit = request[VISIT] = Visit(request, member, session)
        if member.role not in (route.role, "admin"):
            raise web.HTTPForbidden(text="Only an admin can do that.")
        if route.method == "POST" and not await _is_our_form(visit):
            raise web.HTTPForbidden(text="This form is out of date. Go back and reload its page.")
        return await route.handler(visit)

    return handle


async def offer(request: web.Request) -> web.Response:
    """Only the button uses the link up, since chat apps fetch links to preview them."""
    member = await request.app[READER].read(sign_ins.holder, "link", request.match_info["link"])
    return render("sign_in.html", member=member, path=request.path) if member else _spent()


async def sign_in(request: web.Request) -> web.Response:
    session = await request.app[SERVICE].store.write(sign_ins.redeem, request.match_info["link"])
    if session is None:
        return _spent()
    response = redirect("/admin")
    response.set_cookie(
        SESSION_COOKIE,
        session,
        max_age=sign_ins.SECONDS["session"],
        path="/admin",
        httponly=True,
        samesite="Lax",
        secure=is_https(request),
    )
    return response


@routes.post("/sign-out")
async def sign_out(visit: Visit) -> web.Response:
    await visit.service.store.write(sign_ins.end, visit.session)
    response = redirect("/admin")
    response.del_cookie(SESSION_COOKIE, path="/admin")
    return response


def _spent() -> web.Response:
    return render("signed_out.html", 403, spent=True)


async def _is_our_form(visit: Visit) -> bool:
    """An upload has its token in the address, so that it is checked before any file is taken."""
    request = visit.request
    is_upload = request.content_type == "multipart/form-data"
    try:
        token = (request.query if is_upload else await request.post()).get("token", "")
    except (UnicodeDecodeError, LookupError):
        raise web.HTTPBadRequest(text="The form is not readable text.") from None
    return hmac.compare_digest(str(token).encode(errors="replace"), visit.form_token.encode())
