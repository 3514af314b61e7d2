from playwright.async_api import expect

from tests.support.counting import SPEND
from tests.support.phone import needs_chromium


@needs_chromium
async def test_a_count_leads_to_a_decision(phone):
    await phone.choose("brown_spot")
    await phone.tap(SPEND)
    await expect(phone.last).to_contain_text("How far")
    await phone.tap("Stems swelling", "25%")
    await expect(phone.last.locator("h2")).to_have_text("Place 2 of 20")
    await phone.tap("Back", "one total")
    await expect(phone.last.locator("h2")).to_have_text("How much on average?")
    await phone.tap("10%")
    await expect(phone.last).to_contain_text("Ask an adviser about treatment today")
