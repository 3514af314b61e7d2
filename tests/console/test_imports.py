"""Importing and exporting through the console."""

import io
import zipfile

import pytest

from bot.channels.console.pages import imports as page_of_imports
from storage import imports
from tests.support import sets


@pytest.fixture
def archive(tmp_path):
    names = ("normal/1.jpg", "spots/2.jpg", "weeds/3.jpg", "blue rot/4.jpg")
    return sets.zipped(tmp_path / "survey.zip", {name: sets.photo(name) for name in names})


def waiting_uploads(context):
    return list(context.media.incoming().parent.iterdir())


async def test_a_zip_is_previewed_mapped_stored_exported_and_undone(officer, context, archive):
    preview = await officer.upload(archive)
    assert "4 photos and 0 boxes" in preview.text
    names = preview.values("names")
    assert names == ["blue_rot", "spots", "weeds", "normal"]
    form = {"title": preview.values("title"), "names": names, "store": "yes"}
    unmapped = await officer.post(preview.url.path, **form, targets=["", "brown_spot", "skip", ""])
    assert "3 photos" in unmapped.text and imports.batches(context.db) == []

    stored = await officer.post(preview.url.path, **form, targets=["+", "brown_spot", "skip", ""])
    assert "Imported 3 photos" in stored.text and "survey.zip" in stored.text
    (batch,) = imports.batches(context.db)
    assert batch.labels == {"blue_rot": 1, "brown_spot": 1, "healthy": 1}

    async with officer.http.post("/admin/export", data={"token": officer.token}) as response:
        exported = zipfile.ZipFile(io.BytesIO(await response.read())).namelist()
    assert sum(name.endswith(".jpg") for name in exported) == 3
    await officer.post(stored.action("undo"))
    assert imports.batches(context.db) == waiting_uploads(context) == []


async def test_a_file_that_is_no_zip_or_too_large_is_refused_with_the_cause(
    officer, context, archive, monkeypatch
):
    (notes := archive.with_name("notes.zip")).write_text("not a zip")
    page = await officer.upload(notes)
    assert page.status == 400 and "notes.zip is" in page.text and "set-" not in page.text
    monkeypatch.setattr(page_of_imports, "MOST_BYTES", 100)
    assert "too large" in (await officer.upload(archive)).text
    assert waiting_uploads(context) == []
    assert "no reviewed photos" in (await officer.post("/export")).text
