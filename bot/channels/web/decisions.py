"""The routes that lead from a problem's name to a decision, and on to how it went."""

from functools import reduce

from aiohttp import web
from sqlite_utils import Database

from bot.cases import counting, guidance, log
from bot.cases.guidance import Guidance
from bot.channels.web.access import Rejection, incoming
from bot.channels.web.bodies import json_of, read_json
from bot.channels.web.decision_schemas import DecisionView, FieldCount, FollowUp
from bot.chat.messages import Incoming, Stray
from bot.content.language import speaking
from bot.content.loader import content
from bot.jobs.service import Service
from storage import farmers, follow_ups, scans
from storage.counts import Count
from storage.follow_ups import Outcome


def routes(service: Service, scan_path: str) -> list[web.RouteDef]:
    async def decision(request: web.Request) -> web.Response:
        sender, stem = incoming(request, Stray()), request.match_info["stem"]
        stage = request.query.get("stage")
        return _view(sender, await service.store.read(_guidance, sender, stem, stage))

    async def count(request: web.Request) -> web.Response:
        sender, stem = incoming(request, Stray()), request.match_info["stem"]
        said = await read_json(request, FieldCount, '{"stage": "tillering", "total": 40}')
        return _view(sender, await service.store.write(_count, sender, stem, said))

    async def follow_up(request: web.Request) -> web.Response:
        sender, stem = incoming(request, Stray()), request.match_info["stem"]
        said = await read_json(request, FollowUp, '{"outcome": "better"}, "same" or "worse"')
        await service.store.write(_follow_up, sender, stem, said.outcome)
        return json_of(said)

    return [
        web.get(f"{scan_path}/decision", decision),
        web.post(f"{scan_path}/decision", count),
        web.post(f"{scan_path}/follow-up", follow_up),
    ]


def _view(sender: Incoming, guide: Guidance) -> web.Response:
    with speaking(sender.language or "en"):
        return json_of(DecisionView.of(guide))


def _guidance(db: Database, sender: Incoming, stem: str, stage: str | None = None) -> Guidance:
    scan, farmer = scans.with_stem(db, stem), farmers.find(db, sender.channel, sender.account)
    case = log.load(db, scan.case_id) if scan else None
    if case is None or farmer is None or case.row.farmer_id != farmer.id:
        raise web.HTTPNotFound
    if stage is not None and stage not in content().stages:
        stages = ", ".join(content().stages)
        raise Rejection(400, f"There is no stage {stage[:60]!r}. Use one of {stages}.")
    guide = guidance.load(db, case, stage)
    if guide is None:
        raise Rejection(409, "This needs a case that has exactly one problem named.")
    return guide


def _count(db: Database, sender: Incoming, stem: str, said: FieldCount) -> Guidance:
    guide = _guidance(db, sender, stem, said.stage)
    if guide.needs_stage:
        raise Rejection(400, f"Give the `stage`: one of {', '.join(content().stages)}.")
    if guide.threshold is None:
        raise Rejection(409, f"No threshold is known for {guide.label} at this stage.")
    guide = guidance.begin_count(db, guide)
    assert guide.count
    try:
        return guidance.record(db, guide, _filled(guide.count, said))
    except counting.OutOfRange as error:
        raise Rejection(400, f"A number lies outside {error.least} to {error.most}.") from None


def _filled(count: Count, said: FieldCount) -> Count:
    if (counting.step(count) == "out_of") != (said.out_of is not None):
        raise Rejection(400, f"`out_of` goes with the unit `percent`, and this is `{count.unit}`.")
    if said.out_of is not None:
        count = counting.with_next(count, said.out_of)
    if said.total is not None and said.samples is None:
        return counting.with_total(count, said.total)
    places = counting.places(count.unit)
    if said.total is not None or said.samples is None or len(said.samples) != places:
        raise Rejection(400, f"Give either `total`, or `samples` with {places} numbers.")
    return reduce(counting.with_next, said.samples, count)


def _follow_up(db: Database, sender: Incoming, stem: str, outcome: Outcome) -> None:
    guide = _guidance(db, sender, stem)
    follow_ups.answer(db, guide.case.id, guide.label, outcome)
