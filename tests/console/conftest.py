from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.channels.console.app import make_console
from bot.chat import team
from bot.jobs.service import Service
from tests.support.officer import Officer


@pytest.fixture
async def visitor(context):
    """Makes visitors to a console on the chat fixtures' data. With a role, one is signed in."""
    async with AsyncExitStack() as stack:

        async def make(role=None, name=None, **settings):
            service = Service(context.settings.model_copy(update=settings))
            stack.callback(service.store.close)
            (app := web.Application()).add_subapp("/admin", make_console(service))
            server = await stack.enter_async_context(TestServer(app))
            officer = Officer(server.make_url(""))
            stack.push_async_callback(officer.http.close)
            if role:
                member = team.enrol(context.db, name or role.title(), role)
                await officer.sign_in(team.sign_in_link(context.db, context.settings, member))
            return officer

        yield make


@pytest.fixture
async def officer(visitor):
    return await visitor("admin", "Nasrin")
