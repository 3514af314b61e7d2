"""Labels look-alike photos a group at a time."""

from dataclasses import dataclass, replace
from typing import Any

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.cases import actions, log, lookalikes
from bot.cases.lookalikes import Group, Photo
from bot.cases.state import Findings
from bot.channels.console import judging
from bot.channels.console.filters import Filters, label_choices
from bot.channels.console.judging import Seen, Undo
from bot.channels.console.rendering import counted
from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat import verdicts
from bot.chat.context import Context
from bot.jobs.service import Service
from inference import outputs
from inference.errors import InputError
from storage import case_lists, reviews
from storage.case_lists import Selection

MOST_PHOTOS = 300
"""Of the waiting ones that would teach most, and again of the latest reviewed ones."""
MOST_TAKEN_OUT = 2
"""A photo that has been taken out this often is left to be judged alone."""
GROUP_LABELS, PHOTO_LABELS = 7, 4
"""How many have a button."""
routes = Routes("expert")


@dataclass(frozen=True)
class Tile:
    case_id: int
    seen: Seen
    picture: str
    labels: list[str]
    """The likeliest for it alone, other than its group's."""
    claims: Findings
    """What the farmer or the key made of it, knowing more than the photo shows."""


class Screen(BaseModel):
    shown: list[Seen] = []
    groups: list[str] = []
    """For each photo shown, the number of its group."""
    kept: list[Seen] = []


@routes.get("/groups")
async def show(visit: Visit) -> web.Response:
    filters = visit.query(Filters)
    groups = await visit.read(_groups, visit.service, filters.selection)
    return visit.page(
        "groups.html",
        filters=filters,
        groups=groups,
        quick=GROUP_LABELS,
        labels=label_choices(*(label for labels, _tiles in groups for label in labels)),
    )


@routes.post("/groups")
async def save(visit: Visit) -> web.Response:
    filters, screen = visit.query(Filters), await visit.form(Screen)
    sent = await visit.request.post()
    # A label from a group's full list comes after its ticked one, and so overrules it.
    labels = {name: str(value) for name, value in sent.items() if value}
    judged = await visit.service.transact(_label, screen, labels, visit.member.id)
    notice = f"Labelled {counted(len(judged), 'photo')}."
    if changed := len(screen.kept) - len(judged):
        notice += f" Left out {changed} that had changed, or cannot have that label."
    return redirect(filters.url("/groups").update_query(judged=judged), notice)


@routes.post("/groups/undo")
async def undo(visit: Visit) -> web.Response:
    filters, form = visit.query(Filters), await visit.form(Undo)
    undone = await visit.service.transact(judging.undo, form.judged, visit.member.id)
    return redirect(filters.url("/groups"), f"Undid {counted(undone, 'verdict')}.")


def _label(context: Context, screen: Screen, labels: dict[str, str], expert_id: int) -> list[Seen]:
    judged = []
    for group, shown in zip(screen.groups, screen.shown, strict=False):
        if not (label := labels.get(f"photo{shown}") or labels.get(f"group{group}")):
            raise InputError("Each group needs a label.")
        if (case := judging.if_unchanged(context, shown)) is None:
            continue
        # A class that was learnt here is unknown to a case that was scanned before that.
        if shown in screen.kept and label in actions.labels(case.state):
            judged.append(judging.seen(verdicts.give_verdict(context, case, label, expert_id)))
        else:
            reviews.rule_out(context.db, case.id, label)
    return judged


def _groups(
    db: Database, service: Service, selection: Selection
) -> list[tuple[list[str], list[Tile]]]:
    """Each group's likeliest labels, and its photos."""
    pictures, waiting = {}, []
    for row in _rows(db, replace(selection, state="open")):
        pictures[row["case_id"]] = picture = row["stem"] + outputs.CLEAN_PHOTO
        needs_own_look = row["asked"] or len(row["ruled_out"].split()) >= MOST_TAKEN_OUT
        if not needs_own_look and service.media.path(picture).exists():
            waiting.append(row)
    # Signatures can be compared only between models that were learnt on the same base.
    bases = {x.version: x.base for x in service.settings.registry.history().versions}

    def comparable(rows: list[dict[str, Any]]) -> list[Photo]:
        ours = {bases.get(x["model"], x["model"]) for x in waiting[:1]}
        return [_photo(x) for x in rows if bases.get(x["model"], x["model"]) in ours]

    def tile(case_id: int, group: Group) -> Tile:
        case = log.load(db, case_id)
        assert case
        claims = {x: basis for x, basis in case.state.findings.items() if basis != "model"}
        likeliest = dict.fromkeys([*claims, *group.photos[case_id]])
        others = [label for label in likeliest if label != group.labels[0]]
        return Tile(case_id, judging.seen(case), pictures[case_id], others[:PHOTO_LABELS], claims)

    reviewed = [row for row in _rows(db, Selection("reviewed")) if row["expert_label"]]
    groups = lookalikes.next_groups(comparable(waiting), comparable(reviewed))
    return [(group.labels, [tile(x, group) for x in group.photos]) for group in groups]


def _rows(db: Database, selection: Selection) -> list[dict[str, Any]]:
    return case_lists.single_photos(db, case_lists.matching(db, selection, MOST_PHOTOS))


def _photo(row: dict[str, Any]) -> Photo:
    signature, scores = row["result"]["signature"], row["result"]["scores"]
    return Photo(row["case_id"], signature, scores, row["expert_label"], row["ruled_out"].split())
