"""The page on a good line, in a real browser."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support import toys
from tests.support.phone import needs_chromium

pytestmark = needs_chromium
KEY = "rice+fish&salt#1 100%"
# Headless browsers have no voices, so this stands in for the phone's speech engine.
SPEECH = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => [{ lang: "en_GB" }];
speechSynthesis.speak = ({ text }) => spoken.push(text);
"""
WIDER_THAN_THE_SCREEN = """() => [...document.querySelectorAll("body *:not(svg *):not(.unseen *)")]
  .filter((x) => x.getBoundingClientRect().right > 360 || x.scrollWidth > x.clientWidth + 1)
  .filter((x) => x.clientWidth > 1).map((x) => x.outerHTML.slice(0, 80))"""


async def test_scan_confirm_correct_and_report(server, phone):
    page, last = phone.page, phone.last
    await phone.choose("brown_spot")
    await expect(last.locator("h2")).to_have_text("Brown spot")
    await expect(last.locator("img")).to_have_js_property("naturalWidth", 640)
    first_picture = await last.locator("img").get_attribute("src")
    await phone.tap("Right")
    await expect(last).to_contain_text("You confirmed this.")
    await phone.tap("Change", "Sheath blight")
    await expect(last).to_contain_text("You corrected this.")
    await expect(last.locator("img")).not_to_have_attribute("src", first_picture)
    await expect(last.locator("img")).to_have_js_property("naturalWidth", 640)
    await page.reload()
    await expect(page.locator("h2").last).to_have_text("Sheath blight")
    await page.click("#report")
    await expect(last).to_contain_text("Sheath blight: 1")

    await server.service.store.write(lambda db: db.execute("DELETE FROM cases"))
    await phone.tap("Menu", "Fields")
    await expect(page.locator("#chat h2")).to_have_text([re.compile("Report"), "Fields"])


async def test_a_clip_plays(phone, tmp_path):
    await phone.page.set_input_files("#film", toys.pan(tmp_path / "row.mp4"))
    await expect(phone.last).to_contain_text("Sheath blight: 1")
    video = phone.page.locator("video")
    duration = await video.evaluate("async (x) => (await x.play(), x.duration)")
    assert duration == pytest.approx(2.2, abs=0.1)


async def test_several_photos_are_one_case_and_a_bad_file_says_why(phone):
    await phone.choose("brown_spot", "brown_spot")
    await expect(phone.last).to_contain_text("Photos used: 2")
    await phone.send(b"%PDF-1")
    await expect(phone.last).to_contain_text("This is a PDF.")
    await phone.send(b"")
    await expect(phone.last).to_contain_text("This file is empty.")


async def test_a_fields_name_stays_text_and_its_location_is_shared(server, new_phone):
    place = {"geolocation": {"latitude": 23.8, "longitude": 90.4}, "permissions": ["geolocation"]}
    phone = await (await new_phone(server, **place)).open()
    await phone.tap("Menu", "Fields", "New field")
    await phone.page.fill("#typing.expected input", "<img src=x onerror=alert(1)>")
    await phone.tap("Send")
    await expect(phone.page.locator("h2").last).to_have_text("<img src=x onerror=alert(1)>")
    await phone.tap("📍 Location", "Share location")
    await expect(phone.last).to_contain_text("Shall I warn you")
    await expect(phone.page.locator("article").nth(-2)).to_contain_text("23.8000, 90.4000")


async def test_a_code_carries_scans_and_their_pictures_to_another_phone(server, phone, new_phone):
    other = await (await new_phone(server)).open()
    await other.choose("brown_spot")
    await expect(other.last.locator("h2")).to_have_text("Brown spot")
    await phone.tap("Menu", "another phone", "Get a code")
    code = phone.last.locator("h2", has_text=re.compile(r"\d{4}"))
    await other.page.fill("#typing input", f"/link {await code.inner_text()}")
    await other.tap("Send")
    await expect(other.last).to_contain_text("Joined.")
    await phone.tap("Menu", "Past scans", "Brown spot")
    await expect(phone.last.locator("h2")).to_have_text("Brown spot")
    await expect(phone.last.locator("img")).to_have_js_property("naturalWidth", 640)


async def test_the_first_screen_is_light_and_speaks_the_farmers_language(server, new_phone):
    phone = await (await new_phone(server, locale="bn-BD")).open()
    page = phone.page
    await expect(page.locator("html")).to_have_attribute("lang", "bn")
    await expect(page.locator("#pickers")).not_to_contain_text("Take a photo")
    sizes = await page.evaluate("performance.getEntries().map((x) => x.decodedBodySize ?? 0)")
    assert 20_000 < sum(sizes) <= 100_000  # Even before it is compressed.

    await phone.tap("English")
    await expect(page.locator("#take")).to_have_text("Take a photo")
    for part in ("#take", "#tips", "#languages", "#kept"):
        await expect(page.locator(part)).to_be_in_viewport(ratio=1)
    await expect(page.locator("#chat article")).to_have_count(0)

    await phone.tap("Describe the problem")
    await expect(page.locator(".options button .loaded").nth(1)).to_be_in_viewport()

    await phone.tap("Menu")
    items = page.locator("#menu button")
    await expect(items.last).to_have_text("Erase all your data")
    pictures = await items.locator("use").evaluate_all("(all) => all.map((x) => x.href.baseVal)")
    assert len(set(pictures)) == await items.count()


async def test_nothing_overflows_at_twice_the_text_size(server, new_phone):
    phone = await (await new_phone(server, locale="bn")).open()
    page = phone.page
    await page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert await page.evaluate(WIDER_THAN_THE_SCREEN) == []
    await phone.choose("brown_spot")
    await expect(page.locator("#chat h2")).to_be_in_viewport()
    await page.click("#open-menu")
    assert await page.evaluate(WIDER_THAN_THE_SCREEN) == []


async def test_a_double_tap_counts_once_and_quick_taps_elsewhere_all_count(phone):
    page = phone.page
    session = await phone.context.new_cdp_session(page)

    async def click(button, at):
        """The time is the click's own, so the test does not depend on the machine's speed."""
        await expect(button).to_be_enabled()
        await button.scroll_into_view_if_needed()
        box = await button.bounding_box()
        spot = {"x": box["x"] + 20, "y": box["y"] + 20, "button": "left", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            await session.send("Input.dispatchMouseEvent", spot | {"type": kind, "timestamp": at})

    await phone.tap("Menu", "Messages and privacy")
    digest = page.get_by_role("button", name="Weekly summary")
    training = page.get_by_role("button", name="training")
    start = await page.evaluate("Date.now() / 1000")
    await click(digest, start)
    await expect(digest).to_contain_text("⬜")
    await click(digest, start + 0.3)
    await click(training, start + 0.35)
    await expect(training).to_contain_text("⬜")
    await expect(digest).to_contain_text("⬜")
    await click(training, start + 0.9)
    await expect(training).to_contain_text("✅")


async def test_an_answer_is_read_aloud_only_with_a_voice_for_its_language(server, new_phone):
    phone = await new_phone(server)
    await phone.context.add_init_script(SPEECH)
    await phone.open()
    await phone.choose("brown_spot")
    await phone.tap("Listen")
    spoken = await phone.page.evaluate("spoken")
    assert spoken[0] == "Brown spot" and {"Act this week", "Right"} <= set(spoken)
    await phone.tap("Menu", "Language", "বাংলা")
    await expect(phone.page.locator(".speak").first).to_be_hidden()


async def test_the_key_works_in_the_link_as_it_is_and_a_page_asks_for_it(serve, new_phone):
    async with serve(key=KEY) as server:
        by_link, by_form = await asyncio.gather(new_phone(server), new_phone(server))
        await by_link.open(f"/?key={KEY}")
        await expect(by_link.page.locator("#take")).to_be_visible()
        assert by_link.page.url == f"{by_link.address}/"

        page = (await by_form.open()).page
        for key, shown in (("wrong", "[role=alert]"), (KEY, "#take")):
            await page.get_by_label("Type the key").fill(key)
            await by_form.tap("Open")
            await expect(page.locator(shown)).to_be_visible()
