"""The HTTP API for programs."""

import time

from aiohttp import web
from sqlite_utils import Database

from bot.cases import actions, log
from bot.cases.state import CaseState
from bot.channels.web import uploads
from bot.channels.web.access import Rejection, incoming, sender
from bot.channels.web.bodies import json_of, read_json
from bot.channels.web.schemas import (
    CaseView,
    Findings,
    Judgement,
    KeyAnswer,
    KeyTable,
    Report,
    Scanned,
)
from bot.chat.messages import Stray, Tap, button
from bot.content.language import speaking
from bot.content.loader import content
from bot.jobs.service import Service
from bot.jobs.worker import CRASHED
from inference import outputs
from inference.result import SCAN_RESULT
from storage import cases, farmers, jobs, scans, tallies
from storage.scans import Scan
from storage.tallies import Scope


class Api:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def scan(self, request: web.Request) -> web.Response:
        job_id, name = await uploads.submit(request, self._service)
        while True:
            change = self._service.store.next_change()
            if scan := await self._service.store.read(_answered, job_id):
                break
            await change.wait()
        result = SCAN_RESULT.validate_python(scan.result)
        ending = outputs.LABELLED_PHOTO if result.kind == "photo" else outputs.LABELLED_CLIP
        case = await self._state(scan)
        with speaking(_language(request)):
            view = CaseView.of(case, scan.stem)
        links = Scanned(
            file=name,
            output=f"/media/{scan.stem}{ending}",
            feedback=f"/api/scans/{scan.stem}/feedback",
            case=view,
            decision=f"/api/scans/{scan.stem}/decision",
            follow_up=f"/api/scans/{scan.stem}/follow-up",
        )
        return web.json_response(links.model_dump() | result.public())

    async def feedback(self, request: web.Request) -> web.Response:
        scan = await self._scan_at(request)
        said = await read_json(request, Judgement, '{"label": "brown_spot"}')
        known = said.label in actions.labels(await self._state(scan))
        if not known or not await self._taps(request, "pick", scan.case_id, said.label):
            raise Rejection(400, "That is not one of the labels, or this is not your scan.")
        return json_of(Findings(findings=list((await self._state(scan)).findings)))

    async def answer(self, request: web.Request) -> web.Response:
        scan = await self._scan_at(request)
        said = await read_json(request, KeyAnswer, '{"question": "stage", "option": "unknown"}')
        question = content().questions.get(said.question)
        if question is None:
            raise Rejection(400, f"There is no question {said.question[:60]!r}.")
        if said.option not in question.options:
            wrong, options = said.option[:60], ", ".join(question.options)
            raise Rejection(400, f"{said.question} has no option {wrong!r}. Use one of {options}.")
        if not await self._taps(request, "answer", scan.case_id, said.question, said.option):
            raise Rejection(409, "A person has already said what this is, or it is not your scan.")
        with speaking(_language(request)):
            return json_of(CaseView.of(await self._state(scan), scan.stem))

    async def key(self, _request: web.Request) -> web.Response:
        return json_of(KeyTable(problems=content().table()))

    async def report(self, request: web.Request) -> web.Response:
        days = request.query.get("days", "30")
        if not days.isdecimal() or len(days) > 5:
            raise Rejection(400, "`days` must be a whole number.")
        farmer = await self._service.store.read(farmers.find, *sender(request))
        scope = Scope(time.time() - int(days) * 86400, time.time(), farmer.id if farmer else 0)
        tally = await self._service.store.read(tallies.tally, scope)
        return json_of(Report(days=int(days), **vars(tally)))

    async def _scan_at(self, request: web.Request) -> Scan:
        if scan := await self._service.store.read(scans.with_stem, request.match_info["stem"]):
            return scan
        raise web.HTTPNotFound

    async def _state(self, scan: Scan) -> CaseState:
        if case := await self._service.store.read(log.load, scan.case_id):
            return case.state
        raise Rejection(410, "This scan was erased.")

    async def _taps(self, request: web.Request, verb: str, *arguments: object) -> bool:
        """Does what a button would, under the same rules. False if that is refused."""
        tap = Tap(button("", verb, *arguments).action, None)
        return not (await self._service.handle(incoming(request, tap))).refusal


def _answered(db: Database, job_id: int) -> Scan | None:
    job = jobs.get(db, job_id)
    if job is None:
        raise Rejection(410, "This scan was erased.")
    if job.error:
        raise Rejection(500 if job.error == CRASHED else 422, job.error)
    case = cases.get(db, job.case_id)
    return scans.of_job(db, job_id) if case and not case.open else None


def _language(request: web.Request) -> str:
    return incoming(request, Stray()).language or "en"
