"""The page on a slow line, and on one that drops. The browser's own controls do both."""

import asyncio
import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.async_api import expect

from tests.support import toys
from tests.support.phone import LOCAL_NETWORK_NAME, eventually, needs_chromium

pytestmark = needs_chromium
# As Chrome 80 decodes: it takes no notice of the orientation tag, which is in the first segment.
IGNORE_ORIENTATION = """
const decode = createImageBitmap;
window.createImageBitmap = async (blob) => {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const name = String.fromCharCode(...bytes.slice(0, 100)).indexOf("Exif");
  if (name > 0) bytes[name] = 0;
  return decode(new Blob([bytes]));
};
"""


def camera_photo(width, height):
    """Upright, it is a portrait with a white top left corner. It is stored on its side."""
    leaf = Image.fromarray(toys.leaf("brown_spot", 1000)[0]).resize((height, width))
    leaf.paste("white", (0, 0, height // 20, height // 20))
    grain = np.random.default_rng(0).integers(0, 14, (height, width, 1), np.uint8)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    pixels = np.minimum(np.rot90(np.array(leaf)), 241) + grain
    return toys.encoded(pixels, quality=92, exif=exif)


def watch_uploads(phone):
    """The offset and the file's size, for each piece that the page starts to send."""
    pieces = []

    def note(request):
        if request.method == "PUT":
            query = dict(x.split("=") for x in request.url.partition("?")[2].split("&"))
            pieces.append((int(query["offset"]), int(query["size"])))

    phone.context.on("request", note)
    return pieces


def stored_photo(server):
    (path,) = server.service.settings.data.glob("media/*/*.clean.jpg")
    return Image.open(io.BytesIO(path.read_bytes()))


def partial_bytes(server):
    return sum(x.stat().st_size for x in server.service.media.partial_uploads())


async def cases(phone):
    return await phone.page.evaluate(
        "fetch('/api/report').then((x) => x.json()).then((x) => x.cases)"
    )


@pytest.mark.parametrize(
    ("size", "script"), [((4000, 3000), ""), ((1600, 1200), IGNORE_ORIENTATION)], ids=["new", "old"]
)
async def test_a_large_photo_is_shrunk_upright_with_the_same_diagnosis(
    server, new_phone, size, script
):
    phone = await new_phone(server)
    await phone.context.add_init_script(script)
    await (await phone.open()).throttle(400)
    pieces, photo = watch_uploads(phone), camera_photo(*size)
    await phone.send(photo)
    await expect(phone.last.locator("h2")).to_have_text("Brown spot")
    ((_offset, sent),) = pieces
    assert sent <= max(60_000, len(photo) / 25) < len(photo) / 4
    stored = stored_photo(server)
    assert stored.height > stored.width and min(stored.getpixel((8, 8))) > 220


async def test_what_the_browser_cannot_decode_goes_as_it_is(phone):
    pieces = watch_uploads(phone)
    tiff = toys.encoded(toys.leaf("brown_spot", 1000)[0], "TIFF")
    await phone.send(tiff, "image/tiff")
    await expect(phone.last.locator("h2")).to_have_text("Brown spot")
    half = (whole := camera_photo(1600, 1200))[: len(whole) // 2]
    await phone.send(half)
    await expect(phone.last).to_contain_text("damaged or cut short")
    assert {size for _offset, size in pieces} == {len(tiff), len(half)}


async def test_photos_taken_offline_outlast_the_page_on_plain_http(serve, new_phone):
    async with serve(key="a long enough secret") as server:
        phone = await new_phone(server, LOCAL_NETWORK_NAME)
        await phone.open("/?key=a long enough secret")
        assert not await phone.page.evaluate("isSecureContext")
        await phone.context.set_offline(True)
        await expect(phone.page.locator("#notice")).to_contain_text("No connection.")
        await phone.choose("brown_spot")
        await phone.choose("sheath_blight")
        await expect(phone.waiting).to_contain_text(["Waiting", "Waiting"])
        assert len(await phone.stored("queue")) == 2
        await phone.page.close()

        await phone.context.set_offline(False)
        await phone.open()
        await expect(phone.page.locator("#chat h2")).to_have_count(2)
        await expect(phone.waiting).to_have_count(0)
        assert await phone.stored("queue") == [] and await cases(phone) == 2


async def test_what_is_sent_again_after_a_lost_reply_counts_once(phone):
    seen = []

    async def lose_first_reply(route):
        seen.append(route.request.post_data)
        if seen.count(seen[-1]) > 1:
            return await route.continue_()
        await route.fetch()
        await route.abort()
        return await phone.page.evaluate("setTimeout(dispatchEvent, 100, new Event('online'))")

    await phone.page.route("**/chat", lose_first_reply)
    await phone.choose("brown_spot")
    await expect(phone.last.locator("h2")).to_have_text("Brown spot")
    await phone.tap("Menu", "Past scans")

    async def all_sent_twice():
        return len(seen) == 4 and await phone.stored("queue") == []

    await eventually(all_sent_twice)
    await phone.tap("Menu", "Fields")
    await expect(phone.page.locator("#chat h2")).to_have_text(
        ["Brown spot", "Past scans", "Fields"]
    )
    assert await cases(phone) == 1


async def test_words_and_buttons_come_before_the_picture_which_retries(phone):
    held = asyncio.Queue()
    await phone.page.route("**/media/**", held.put)
    await phone.choose("brown_spot")
    stuck = await asyncio.wait_for(held.get(), 60)
    await expect(phone.last.locator("h2")).to_be_in_viewport()
    await expect(phone.page.get_by_role("button", name="Right")).to_be_in_viewport()
    await stuck.abort()
    await (await asyncio.wait_for(held.get(), 60)).continue_()
    await expect(phone.last.locator("img")).to_have_js_property("naturalWidth", 640)


async def test_a_long_clip_resumes_after_a_cut_and_a_reload(server, phone, tmp_path):
    padding = (900_000).to_bytes(4) + b"free" + bytes(900_000 - 8)
    clip = toys.pan(tmp_path / "row.mp4").read_bytes() + padding
    await phone.throttle(1200)
    await phone.send(clip, "video/mp4")

    async def a_piece_has_come():
        return partial_bytes(server) >= 256 * 1024

    await eventually(a_piece_has_come)
    await phone.context.set_offline(True)
    await expect(phone.waiting).to_contain_text("Waiting")
    assert 0.2 < await phone.waiting.locator("progress").evaluate("(x) => x.value") < 1
    await phone.page.close()

    pieces = watch_uploads(phone)
    await phone.context.set_offline(False)
    await phone.open()
    await expect(phone.last).to_contain_text("Sheath blight: 1")
    assert pieces[0][0] >= 256 * 1024


async def test_an_upload_can_be_cancelled_and_taps_do_not_wait_for_it(server, phone, tmp_path):
    await phone.throttle(1200)
    (clip := tmp_path / "long.mp4").write_bytes(bytes(10_000_000))
    await phone.page.set_input_files("#film", clip)

    async def has_bytes():
        return partial_bytes(server) > 0

    async def is_gone():
        return not server.service.media.partial_uploads() and await phone.stored("queue") == []

    await eventually(has_bytes)
    await phone.tap("Menu", "Fields")
    await expect(phone.last).to_contain_text("New field")
    await phone.tap("Cancel")
    await eventually(is_gone)
    await expect(phone.waiting).to_have_count(0)


async def test_a_photo_over_the_hourly_limit_is_kept_for_later(serve, new_phone):
    async with serve(hourly_scans=1) as server:
        phone = await (await new_phone(server)).open()
        await phone.choose("brown_spot")
        await phone.choose("sheath_blight")
        await expect(phone.waiting).to_contain_text(["a lot of files in one hour"])
        await server.service.store.write(lambda db: db.execute("UPDATE jobs SET created = 0"))
        await phone.tap("Try again")
        await expect(phone.page.locator("#chat h2").last).to_have_text("Sheath blight")


async def test_it_opens_offline_with_its_answers_until_they_are_erased(server, new_phone):
    phone = await (await new_phone(server, service_workers="allow")).open()
    page = phone.page
    await page.evaluate("navigator.serviceWorker.ready")
    session = await phone.context.new_cdp_session(page)
    assert (await session.send("Page.getAppManifest"))["errors"] == []
    await phone.choose("brown_spot")

    async def kept_pictures():
        return await page.evaluate(
            "caches.open('pictures').then((x) => x.keys()).then((x) => x.length)"
        )

    await eventually(kept_pictures)
    await phone.context.set_offline(True)
    await page.reload()
    await expect(page.locator("#notice")).to_be_visible()
    await expect(phone.last).to_contain_text("Keep the field watered.")
    await expect(phone.last.locator("img")).to_have_js_property("naturalWidth", 640)

    await phone.context.set_offline(False)
    await phone.context.route("**/chat/uploads/**", lambda route: route.abort())
    await phone.choose("sheath_blight")
    await phone.tap("Menu", "Erase all", "Yes, erase")
    await expect(page.locator("#toast")).to_have_text("All your data is erased.")
    await expect(page.locator("#chat article, #queue li")).to_have_count(0)
    assert await phone.stored("queue") == [] and await kept_pictures() == 0
    assert all(x["messages"] == [] for x in await phone.stored("conversation"))

    await phone.context.clear_cookies()
    # The kept page has no cookie to give, so it must fetch one.
    async with page.expect_response(lambda x: "/chat?" in x.url and "wait" not in x.url and x.ok):
        await page.goto(phone.address, wait_until="commit")
    await phone.tap("Menu", "Fields")
    await expect(phone.last).to_contain_text("New field")
