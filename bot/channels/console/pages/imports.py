"""Importing labelled photos from a zip, undoing an import, and exporting the reviewed ones."""

import asyncio
import secrets
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel
from yarl import URL

from bot.channels.console.filters import label_choices
from bot.channels.console.rendering import counted
from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat.typed_text import one_line
from bot.retraining import importing
from bot.retraining.exporting import export_reviewed
from bot.retraining.import_preview import Preview, understand
from inference.data.names import SKIP
from inference.data.placing import BoxesOn
from inference.errors import InputError
from storage import imports

MOST_BYTES = 2 * 10**9
NEW_CLASS = "+"
_UPLOAD = "/imports/{upload:[0-9a-f]{32}}"
routes = Routes("admin")


class Wishes(BaseModel):
    title: str = "Upload"
    names: list[str] = []
    targets: list[str] = []
    """For each name: a label, `SKIP` or `NEW_CLASS`."""
    boxes_on: BoxesOn | None = None
    store: bool = False

    @property
    def mapping(self) -> dict[str, str]:
        return {x: y for x, y in zip(self.names, self.targets, strict=False) if y}


@routes.get("/imports")
async def listing(visit: Visit) -> web.Response:
    batches = await visit.read(imports.batches)
    return visit.page("imports.html", batches=batches, most_gb=MOST_BYTES // 10**9)


@routes.post("/imports")
async def upload(visit: Visit) -> web.Response:
    """An admin has one upload waiting at a time, and a restart clears it."""
    path = _path(visit, key := secrets.token_hex(16))
    for earlier in path.parent.glob(_path(visit, "*").name):
        earlier.unlink(missing_ok=True)
    try:
        title = await _receive(visit.request, path)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return redirect(URL(f"/admin/imports/{key}").with_query(title=title))


@routes.get(_UPLOAD)
async def preview(visit: Visit) -> web.Response:
    return await _preview(visit, Wishes(title=visit.query(Wishes).title))


@routes.post(_UPLOAD)
async def store(visit: Visit) -> web.Response:
    """Or shows the preview again, with the names as they are now mapped."""
    wishes, path = await visit.form(Wishes), _uploaded(visit)

    def work() -> importing.Stored | None:
        with _understood(visit, wishes) as understood:
            named = replace(understood, name=one_line(wishes.title))
            return None if named.unknown else importing.store(visit.service.settings, named)

    if not wishes.store or (stored := await asyncio.to_thread(work)) is None:
        return await _preview(visit, wishes)
    path.unlink(missing_ok=True)
    told = f"Imported {counted(stored.batch.photos, 'photo')}."
    return redirect("/admin/imports", " ".join([told, *stored.problems]))


@routes.post("/imports/{id:#}/undo")
async def undo(visit: Visit) -> web.Response:
    batch = await asyncio.to_thread(importing.undo, visit.service.settings, visit.number("id"))
    return redirect("/admin/imports", f"The import of {counted(batch.photos, 'photo')} is undone.")


@routes.post("/export")
async def export(visit: Visit) -> web.Response:
    path = visit.service.media.incoming()
    await asyncio.to_thread(export_reviewed, visit.service.settings, path)
    file = path.open("rb")
    path.unlink()  # The open file outlives its name, and goes when it has been sent.
    headers = {"Content-Disposition": 'attachment; filename="reviewed-photos.zip"'}
    return web.Response(body=file, content_type="application/zip", headers=headers)


async def _preview(visit: Visit, wishes: Wishes) -> web.Response:
    def work() -> Preview:
        with _understood(visit, wishes) as understood:
            return understood

    try:
        found = await asyncio.to_thread(work)
    except InputError as error:
        sentence = str(error).replace(_uploaded(visit).name, wishes.title)
        return visit.page("import_preview.html", 400, wishes=wishes, error=sentence)
    return visit.page(
        "import_preview.html",
        wishes=wishes,
        preview=found,
        mapping=dict.fromkeys(found.unknown, "") | found.renamed | wishes.mapping,
        targets={"": "Choose…", SKIP: "Leave out", NEW_CLASS: "Add as a new label"}
        | {x: name for x, name in label_choices(*found.known).items() if x in found.known},
    )


def _understood(visit: Visit, wishes: Wishes) -> AbstractContextManager[Preview]:
    names = {name: label for name, label in wishes.mapping.items() if label != NEW_CLASS}
    new_classes = wishes.mapping.keys() - names
    return understand(visit.service.settings, _uploaded(visit), names, new_classes, wishes.boxes_on)


def _path(visit: Visit, key: str) -> Path:
    return visit.service.media.incoming(f"set-{visit.member.id}-{key}.zip")


def _uploaded(visit: Visit) -> Path:
    if not (path := _path(visit, visit.request.match_info["upload"])).exists():
        raise web.HTTPGone(text="This upload has been imported, or has gone. Send it again.")
    return path


async def _receive(request: web.Request, path: Path) -> str:
    """Returns the name that the file was sent under."""
    too_large = InputError("That zip is too large to upload. Use `paddyscan import` on the server.")
    if (request.content_length or 0) > MOST_BYTES:
        raise too_large
    try:
        part = await (await request.multipart()).next()
        if not isinstance(part, BodyPartReader) or not part.filename:
            raise InputError("Choose a zip file first.")
        with path.open("wb") as file:
            while chunk := await part.read_chunk(2**18):
                if file.tell() + len(chunk) > MOST_BYTES:
                    raise too_large
                file.write(chunk)
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        raise InputError("The upload was cut short. Send it again.") from error
    return part.filename.encode(errors="replace").decode()[:100]
