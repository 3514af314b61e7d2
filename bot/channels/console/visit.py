"""What a page's handler works with: the person, their request, and ways to answer."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import quote, unquote

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.channels.console.rendering import render
from bot.jobs.service import Service
from storage.database import Store
from storage.staff import Member, Role

P = ParamSpec("P")
T = TypeVar("T")
Form = TypeVar("Form", bound=BaseModel)
SERVICE = web.AppKey("service", Service)
READER = web.AppKey("reader", Store)
"""A connection of the console's own, so that no farmer's answer waits for an officer's query."""
_NOTICE_COOKIE = "paddyscan_notice"


@dataclass(frozen=True)
class Visit:
    request: web.Request
    member: Member
    session: str

    @property
    def service(self) -> Service:
        return self.request.app[SERVICE]

    @property
    def form_token(self) -> str:
        """Every form carries it, and no other site can know it."""
        return hashlib.sha256(f"form {self.session}".encode()).hexdigest()[:32]

    def number(self, name: str) -> int:
        return int(self.request.match_info[name])

    def query(self, model: type[Form]) -> Form:
        return model.model_validate({x: y for x, y in self.request.query.items() if y})

    async def form(self, model: type[Form]) -> Form:
        """A list in the model takes every value of its name. An empty value counts as absent."""
        sent = await self.request.post()
        given = {name: str(value).replace("\r\n", "\n") for name, value in sent.items() if value}
        lists = (x for x, field in model.model_fields.items() if field.default == [])
        return model.model_validate(given | {name: sent.getall(name, []) for name in lists})

    async def read(
        self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """From one snapshot, so that an erasure cannot come between two of its queries."""

        def in_snapshot(db: Database) -> T:
            db.execute("BEGIN")
            try:
                return work(db, *args, **kwargs)
            finally:
                db.rollback()

        return await self.request.app[READER].read(in_snapshot)

    def page(self, template: str, status: int = 200, /, **values: Any) -> web.Response:
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        response = render(template, status, visit=self, notice=notice, **values)
        if notice:
            response.del_cookie(_NOTICE_COOKIE, path="/admin")
        return response


VISIT = web.RequestKey("visit", Visit)


def redirect(location: object, notice: str = "") -> web.Response:
    """The next page shows the notice."""
    response = web.Response(status=303, headers={"Location": str(location)})
    if notice:
        response.set_cookie(
            _NOTICE_COOKIE, quote(notice[:300]), path="/admin", httponly=True, samesite="Strict"
        )
    return response


Handler = Callable[[Visit], Awaitable[web.StreamResponse]]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    role: Role
    handler: Handler


class Routes(list[Route]):
    """A module's routes, all for one role. An admin may use an expert's too."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def get(self, path: str) -> Callable[[Handler], Handler]:
        return self._declare("GET", path)

    def post(self, path: str) -> Callable[[Handler], Handler]:
        return self._declare("POST", path)

    def _declare(self, method: str, path: str) -> Callable[[Handler], Handler]:
        """A number in a path is written `{name:#}`."""

        def declare(handler: Handler) -> Handler:
            self.append(Route(method, path.replace(":#}", ":[0-9]{1,15}}"), self._role, handler))
            return handler

        return declare
