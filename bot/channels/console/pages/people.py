"""The experts and admins."""

from aiohttp import web
from pydantic import BaseModel, PositiveInt

from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat import team
from bot.chat.context import Context
from inference.errors import InputError
from storage import staff
from storage.staff import Member, Role

routes = Routes("admin")


class Person(BaseModel):
    name: str = ""
    role: Role | None = None
    telegram: PositiveInt | None = None


@routes.get("/people")
async def people(visit: Visit) -> web.Response:
    return visit.page("people.html", people=await visit.read(staff.active))


@routes.post("/people")
async def invite(visit: Visit) -> web.Response:
    """Also gives a known person a new link, or another role."""
    person = await visit.form(Person)

    def enrol(context: Context) -> tuple[Member, str]:
        member = team.enrol(context.db, person.name, person.role, person.telegram)
        if member.id == visit.member.id and member.role != "admin":
            raise InputError("Only another admin can make you an expert.")
        return member, team.sign_in_link(context.db, context.settings, member)

    invited, link = await visit.service.transact(enrol)
    everyone = await visit.read(staff.active)
    return visit.page("people.html", people=everyone, invited=invited, link=link)


@routes.post("/people/remove")
async def remove(visit: Visit) -> web.Response:
    person = await visit.form(Person)

    def dismiss(context: Context) -> Member:
        if (member := team.dismiss(context.db, person.name)).id == visit.member.id:
            raise InputError("Only another admin can remove you.")
        return member

    member = await visit.service.transact(dismiss)
    return redirect("/admin/people", f"{member.title} is removed and signed out.")
