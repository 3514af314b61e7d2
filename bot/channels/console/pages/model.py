"""The model in plain words, with retraining and rolling back."""

import asyncio
from typing import Any

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.channels.console.visit import Routes, Visit, redirect
from bot.jobs import retraining
from bot.jobs.service import Service, Tasks
from bot.reports.model_record import MILESTONES, record
from bot.retraining import workspace
from inference.models.promotion import FEWEST_NEW
from inference.models.registry import Registry, Role
from storage import activity, state

SHOWN_VERSIONS = 8
routes = Routes("admin")


class Retraining:
    """The run that an admin started, which ends with the server."""

    def __init__(self, service: Service) -> None:
        self._service, self._tasks, self._started = service, Tasks(), False

    @property
    def is_running(self) -> bool:
        """A run takes its lock only once its process has started."""
        return self._started or workspace.is_running(self._service.settings)

    def start(self) -> None:
        if not self.is_running:
            self._started = True
            self._tasks.start(self._run())

    async def stop(self) -> None:
        await self._tasks.drain(0)

    async def _run(self) -> None:
        try:
            await retraining.retrain(self._service)
        finally:
            self._started = False


RETRAINING = web.AppKey("retraining", Retraining)


class Choice(BaseModel):
    version: str


@routes.get("/model")
async def show(visit: Visit) -> web.Response:
    registry, running = visit.service.settings.registry, visit.request.app[RETRAINING].is_running

    def gather(db: Database) -> dict[str, Any]:
        taught = activity.reviewed_photos(db, 0, MILESTONES[-1])
        live = registry.live(Role.CLASSIFIER)
        return {
            "sample": record(db, sampled=True),
            "reviewed": record(db, sampled=False),
            "taught": taught,
            "milestone": next((x for x in MILESTONES if x > taught), None),
            "fresh": activity.reviewed_photos(db, live.created if live else 0, FEWEST_NEW),
            "outcome": state.get(db, retraining.LAST_OUTCOME),
            "versions": {role: _versions(registry, role) for role in Role},
        }

    values = await visit.read(gather)
    return visit.page("model.html", running=running, fewest=FEWEST_NEW, **values)


@routes.post("/model/retrain")
async def retrain(visit: Visit) -> web.Response:
    visit.request.app[RETRAINING].start()
    return redirect("/admin/model")


@routes.post("/model/use")
async def use(visit: Visit) -> web.Response:
    choice = await visit.form(Choice)
    await asyncio.to_thread(visit.service.settings.registry.use, choice.version)
    return redirect("/admin/model", "That model answers from the next photo on.")


def _versions(registry: Registry, role: Role) -> list[dict[str, Any]]:
    """Newest first, down to the base model."""
    learnt = [x.model_dump() for x in reversed(registry.usable(role)[-SHOWN_VERSIONS:])]
    live = registry.live_version(role)
    listed = [*learnt, {"version": registry.base_version(role)}]
    return [x | {"live": x["version"] == live} for x in listed]
