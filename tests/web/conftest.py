import pytest
from playwright.async_api import async_playwright

from tests.support.phone import CHROMIUM, LOCAL_NETWORK_NAME, Phone


@pytest.fixture(scope="session")
async def browser():
    options = [f"--host-resolver-rules=MAP {LOCAL_NETWORK_NAME} 127.0.0.1", "--no-proxy-server"]
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=CHROMIUM, args=options)


@pytest.fixture
async def new_phone(browser):
    phones = []

    async def make(server, host="127.0.0.1", **options):
        screen = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
        context = await browser.new_context(**{"service_workers": "block"} | screen | options)
        context.set_default_timeout(60_000)
        phones.append(Phone(context, f"http://{host}:{server.port}"))
        return phones[-1]

    yield make
    for phone in phones:
        await phone.context.close()
    assert [error for phone in phones for error in phone.errors] == []


@pytest.fixture
async def phone(server, new_phone):
    return await (await new_phone(server)).open()
