"""The HTTP API for programs."""

import time
from dataclasses import asdict
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ValidationError
from sqlite_utils import Database

from bot.cases.state import CaseState
from bot.channels.web import uploads
from bot.channels.web.access import Rejection, incoming, sender
from bot.chat.messages import Tap
from bot.jobs.service import Service
from bot.jobs.worker import CRASHED
from inference import outputs
from inference.result import SCAN_RESULT
from storage import cases, farmers, jobs, scans, tallies
from storage.scans import Scan
from storage.tallies import Scope


class Judgement(BaseModel, extra="forbid"):
    label: str


class Api:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def scan(self, request: web.Request) -> web.Response:
        ((job_id, name),) = (await uploads.submit(request, self._service, most=1)).items()
        while True:
            change = self._service.store.next_change()
            if scan := await self._service.store.read(_answered, job_id):
                break
            await change.wait()
        result = SCAN_RESULT.validate_python(scan.result)
        ending = outputs.LABELLED_PHOTO if result.kind == "photo" else outputs.LABELLED_CLIP
        links = {
            "output": f"/media/{scan.stem}{ending}",
            "feedback": f"/api/scans/{scan.stem}/feedback",
        }
        return web.json_response({"file": name} | result.public() | links)

    async def feedback(self, request: web.Request) -> web.Response:
        store = self._service.store
        scan = await store.read(scans.with_stem, request.match_info["stem"])
        if scan is None:
            raise web.HTTPNotFound
        try:
            label = Judgement.model_validate_json(await request.read()).label
        except ValidationError:
            raise Rejection(400, 'Send JSON such as {"label": "brown_spot"}.') from None
        tap = Tap(f"pick:{scan.case_id}:{label}", None)
        if (await self._service.handle(incoming(request, tap))).refusal:
            raise Rejection(400, "That is not one of the labels, or this is not your scan.")
        return web.json_response({"findings": await store.read(_findings, scan.case_id)})

    async def report(self, request: web.Request) -> web.Response:
        days = request.query.get("days", "30")
        if not days.isdecimal() or len(days) > 5:
            raise Rejection(400, "`days` must be a whole number.")
        farmer = await self._service.store.read(farmers.find, *sender(request))
        scope = Scope(time.time() - int(days) * 86400, time.time(), farmer.id if farmer else 0)
        tally: dict[str, Any] = asdict(await self._service.store.read(tallies.tally, scope))
        del tally["farmers"]
        return web.json_response({"days": int(days)} | tally)


def _answered(db: Database, job_id: int) -> Scan | None:
    job = jobs.get(db, job_id)
    if job is None:
        raise Rejection(410, "This scan was erased.")
    if job.error:
        raise Rejection(500 if job.error == CRASHED else 422, job.error)
    case = cases.get(db, job.case_id)
    return scans.of_job(db, job_id) if case and not case.open else None


def _findings(db: Database, case_id: int) -> list[str]:
    case = cases.get(db, case_id)
    return list(CaseState.of(db, case).findings) if case else []
