"""An officer's week in a real browser, on a fresh data folder with no Telegram token."""

import asyncio
import re

import aiohttp
from playwright.async_api import async_playwright, expect

from bot.channels.console.app import ROUTES
from tests.support import sets, toys
from tests.support.phone import CHROMIUM, Phone, needs_chromium

pytestmark = needs_chromium


async def test_sign_in_import_review_ask_back_warn_and_retrain(serve, data, paddyscan, tmp_path):
    async with serve(telegram_token=None, admins=[]) as server, async_playwright() as playwright:
        address = f"http://127.0.0.1:{server.port}"
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        page, faults = await browser.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda x: x.url.startswith(address) or faults.append(x.url))
        main = page.locator("main")

        async def press(name, role="button"):
            await page.get_by_role(role, name=name).first.click()

        async def key(name):
            async with page.expect_navigation():
                await page.keyboard.press(name)

        farmer = Phone(await browser.new_context(service_workers="block"), address)
        await (await farmer.open()).choose("brown_spot")
        await expect(farmer.last).to_contain_text("Brown spot")
        async with aiohttp.ClientSession(address) as http:
            for seed in range(3):
                form = aiohttp.FormData()
                form.add_field("file", toys.photo("sheath_blight", 5000 + seed), filename="a.jpg")
                (await http.post("/api/scans", data=form)).raise_for_status()

        added = await asyncio.to_thread(paddyscan, "admin", "add", "Nasrin", data=data)
        await page.goto(added.stdout.strip())
        await press("Sign in")
        await expect(main).to_contain_text("Sheath blight")

        looks = {"blue marks": "blue", "brown_spot": "brown_spot"}
        photos = {f"{x}/{n}.jpg": toys.photo(looks[x], 3000 + n) for x in looks for n in range(14)}
        await press("Photos", "link")
        await page.set_input_files("[type=file]", sets.zipped(tmp_path / "survey.zip", photos))
        await press("Upload")
        await page.get_by_label("blue_marks").select_option("tungro")
        await press("Import")
        await expect(main).to_contain_text("Imported 28 photos")

        async with page.expect_navigation():
            await press("Review", "link")
        await key("g")
        await page.get_by_label("Case 1 belongs").locator("..").click()
        await press("Save all groups")
        await expect(main).to_contain_text("Labelled 3 photos")

        await page.goto(f"{address}/admin/cases/1")
        await page.keyboard.type("w1 stem, please")
        await key("Control+Enter")
        await expect(farmer.last).to_contain_text("1 stem, please")
        await farmer.choose("brown_spot")
        await expect(farmer.last).not_to_contain_text("1 stem, please")
        await expect(farmer.last).to_contain_text("Brown spot")
        await page.reload()
        await expect(page.locator(".photos img")).to_have_count(2)
        await key("2")
        await key("u")
        await expect(main).to_contain_text("The verdict is undone")
        await key("1")
        await expect(main).to_contain_text("Case 1: Brown spot")
        await expect(farmer.last).to_contain_text(re.compile("Brown spot.*expert", re.S))

        await press("Messages", "link")
        await page.get_by_label("Text").fill("Brown spot is about. Check your leaves.")
        await page.get_by_label("Who had").select_option("brown_spot")
        await press("Preview")
        await press("Send to 1 farmer")
        await expect(farmer.last).to_contain_text("Check your leaves.")

        await press("Model", "link")
        await press("Retrain now")
        await expect(main).to_contain_text("Promoted", timeout=600_000)
        await press("Use this one")
        await expect(main.locator("li", has_text="In use")).to_contain_text("Without local")

        await page.set_viewport_size({"width": 360, "height": 640})
        for path in ("/cases/1", *(x.path for x in ROUTES if x.method == "GET")):
            if "{" not in path:
                await page.goto(f"{address}/admin{path}")
                assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
                assert (await farmer.context.request.get(page.url)).status == 401
        assert faults == farmer.errors == []
        await browser.close()
