"""A data folder of made-up cases, and an officer who is signed in to its console."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from yarl import URL

from bot.cases.assessment import assess
from bot.channels.console.app import make_console
from bot.chat import intake, team
from bot.chat.context import Context
from bot.jobs.service import Service
from inference.result import PhotoResult
from storage import cases, farmers, scans

Officer = TestClient[web.Request, web.Application]


def add_case(context: Context, farmer_id: int, result: PhotoResult) -> tuple[int, str]:
    """An answered case of one photo. Returns its id, and the stem for its files."""
    db, stem = context.db, context.media.new_stem(farmer_id)
    farmer = farmers.get(db, farmer_id)
    case_id = cases.add(db, farmer_id, farmer.field_id, farmer.account, None, None)
    scans.add(db, case_id, case_id, stem, result.model_dump(mode="json"))
    cases.update(db, case_id, model=result.model)
    (scan,), row = scans.of_case(db, case_id), cases.get(db, case_id)
    assert row
    intake.store_assessment(context, row, assess({(scan.id, stem): result}, None, "en"))
    return case_id, stem


@asynccontextmanager
async def signed_in(service: Service) -> AsyncIterator[Officer]:
    app = web.Application()
    app.add_subapp("/admin", make_console(service))
    link = await service.store.write(
        lambda db: team.sign_in_link(db, service.settings, team.enrol(db, "Officer", "admin"))
    )
    async with TestClient(TestServer(app)) as officer:
        (await officer.post(URL(link).path)).raise_for_status()
        yield officer
