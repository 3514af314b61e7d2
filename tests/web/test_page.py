import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.support import toys

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
async def browser():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
async def open_page(browser, server):
    pages, errors = [], []

    async def opened(**options):
        page = await browser.new_page(
            viewport={"width": 360, "height": 640}, is_mobile=True, **options
        )
        page.on("pageerror", lambda error: errors.append(error))
        pages.append(page)
        await page.goto(f"http://127.0.0.1:{server.port}/")
        await expect(page.locator("article")).to_have_count(1)
        return page

    yield opened
    for page in pages:
        await page.close()
    assert errors == []


async def choose(page, *labels):
    files = [
        {"name": f"{seed}.jpg", "mimeType": "image/jpeg", "buffer": toys.photo(label, seed)}
        for seed, label in enumerate(labels, 1000)
    ]
    await page.set_input_files("#choose", files)


async def tap(page, name):
    await page.get_by_role("button", name=name).last.click()


async def test_scan_confirm_correct_and_report(open_page):
    page = await open_page()
    last = page.locator("article").last
    await choose(page, "brown_spot")
    await expect(last.locator("h2")).to_have_text("Brown spot")
    await expect(last.locator("img")).to_have_js_property("naturalWidth", 640)
    await tap(page, "Right")
    await expect(last).to_contain_text("You confirmed this.")
    await tap(page, "Change")
    await tap(page, "Sheath blight")
    await expect(last).to_contain_text("You corrected this.")
    await page.reload()
    await expect(page.locator("h2").last).to_have_text("Sheath blight")
    await page.click("#report")
    await expect(last).to_contain_text("Sheath blight: 1")
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


async def test_a_clip_plays(open_page, tmp_path):
    page = await open_page()
    await page.set_input_files("#film", toys.pan(tmp_path / "row.mp4"))
    await expect(page.locator("article").last).to_contain_text("Sheath blight: 1")
    duration = await page.locator("video").evaluate("async (x) => (await x.play(), x.duration)")
    assert duration == pytest.approx(2.2, abs=0.1)


async def test_several_photos_are_one_case_and_a_bad_file_says_why(open_page):
    page = await open_page()
    await choose(page, "brown_spot", "brown_spot")
    await expect(page.locator("article").last).to_contain_text("Photos used: 2")
    await page.set_input_files(
        "#choose", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"%PDF-1"}
    )
    await expect(page.locator("article").last).to_contain_text("This is a PDF.")


async def test_a_fields_name_stays_text_and_forget_clears_the_page(open_page):
    page = await open_page(
        geolocation={"latitude": 23.8, "longitude": 90.4}, permissions=["geolocation"]
    )
    for name in ("Menu", "Fields", "New field"):
        await tap(page, name)
    await page.fill("#typing input", "<img src=x onerror=alert(1)>")
    await tap(page, "Send")
    await expect(page.locator("h2").last).to_have_text("<img src=x onerror=alert(1)>")
    await tap(page, "📍 Location")
    await tap(page, "Share location")
    await expect(page.locator("article").last).to_contain_text("Location saved.")
    for name in ("Menu", "Erase all", "Yes, erase"):
        await tap(page, name)
    await expect(page.locator("article")).to_have_count(1)


async def test_the_page_speaks_the_browsers_language(open_page):
    page = await open_page(locale="bn-BD")
    await expect(page.locator("html")).to_have_attribute("lang", "bn")
    await expect(page.locator("#pickers")).not_to_contain_text("Take a photo")
