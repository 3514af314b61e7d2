"""A farmer's phone: a small screen in a real browser, with a line that can be slowed and cut."""

import asyncio
import shutil

import pytest
from playwright.async_api import expect

from tests.support import toys

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
LOCAL_NETWORK_NAME = "paddyscan.test"
"""The browser finds this name at 127.0.0.1, but treats it as it does any plain HTTP site."""
expect.set_options(timeout=60_000)

_READ_STORE = """(name) => new Promise((done) => {
  indexedDB.open("paddyscan").onsuccess = ({ target }) => {
    const all = target.result.transaction(name).objectStore(name).getAll();
    all.onsuccess = () => done(JSON.parse(JSON.stringify(all.result)));
  };
})"""


class Phone:
    def __init__(self, context, address):
        self.context, self.address, self.errors = context, address, []
        context.on("weberror", lambda error: self.errors.append(error.error))

    async def open(self, path="/"):
        self.page = await self.context.new_page()
        self.last = self.page.locator("article").last
        self.waiting = self.page.locator("#queue li")
        await self.page.goto(self.address + path)
        return self

    async def send(self, data, mime="image/jpeg"):
        await self.page.set_input_files("#choose", {"name": "a", "mimeType": mime, "buffer": data})

    async def choose(self, *labels):
        files = [
            {"name": f"{seed}.jpg", "mimeType": "image/jpeg", "buffer": toys.photo(label, seed)}
            for seed, label in enumerate(labels, 1000)
        ]
        await self.page.set_input_files("#choose", files)

    async def tap(self, *names):
        """By keyboard, so that no two in a row are taken for a double tap."""
        for name in names:
            button = self.page.get_by_role("button", name=name, disabled=False).last
            await button.press("Enter")

    async def throttle(self, kbits):
        session = await self.context.new_cdp_session(self.page)
        await session.send("Network.enable")
        speeds = dict.fromkeys(("downloadThroughput", "uploadThroughput"), kbits * 1000 / 8)
        await session.send(
            "Network.emulateNetworkConditions", {"offline": False, "latency": 0} | speeds
        )
        return session

    async def stored(self, name):
        return await self.page.evaluate(_READ_STORE, name)


async def eventually(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)
