"""One case: all that the farmer sent, and the expert's verdict."""

from collections import Counter
from typing import Any

from aiohttp import web
from pydantic import BaseModel
from sqlite_utils import Database

from bot.cases import actions, log
from bot.cases.log import Case
from bot.channels.console import judging
from bot.channels.console.filters import STATES, Filters, Id, label_choices
from bot.channels.console.judging import Seen, Undo
from bot.channels.console.pages import talk
from bot.channels.console.pages.grid import PAGE
from bot.channels.console.visit import Routes, Visit, redirect
from bot.chat import talking, verdicts
from bot.chat.cards.label_menu import likeliest
from bot.chat.cards.question import answers_in_words
from bot.chat.context import Context
from bot.content.language import LANGUAGES
from bot.content.names import name_of
from bot.reports.counts import counts_and_outcome_of
from inference import outputs
from storage import activity, case_lists, farmers, fields, reviews, scans, staff
from storage.media import Media

QUICK_LABELS = 9
"""One for each digit key."""
routes = Routes("expert")


class Shown(BaseModel):
    seen: Seen


class Verdict(Shown):
    label: str
    following: Id | None = None


@routes.get("/cases/{id:#}")
async def show(visit: Visit) -> web.Response:
    filters, service = visit.query(Filters), visit.service

    def gather(db: Database) -> dict[str, Any]:
        if (case := log.load(db, visit.number("id"))) is None:
            raise web.HTTPNotFound
        # The model's answer must not sway the verdicts by which it is measured.
        blind = reviews.is_sampled(db, case.id) and not case.state.verdict
        quick = _quick_labels(db, case)
        return {
            "case": case,
            "seen": judging.seen(case),
            "blind": blind,
            "quick": sorted(quick, key=name_of) if blind else quick,
            "labels": label_choices(*actions.labels(case.state)),
            "waiting": reviews.is_asked(db, case.id),
            "files": _files(db, service.media, case),
            "answers": answers_in_words(case.state),
            "in_the_field": counts_and_outcome_of(db, case.id),
            "conversation": talk.conversation(db, service.media, case.id),
            "turn": verdicts.turn_about(Context(db, service.media, service.settings), case),
            "history": _history(db, case),
            "farmer": farmers.get(db, case.row.farmer_id),
            "field": fields.get(db, case.row.field_id),
            **_neighbours(db, filters, case),
        }

    fixed = {"states": STATES, "languages": LANGUAGES, "longest_text": talking.LONGEST_TEXT}
    return visit.page("case.html", filters=filters, **fixed | await visit.read(gather))


@routes.post("/cases/{id:#}/verdict")
async def give_verdict(visit: Visit) -> web.Response:
    filters, form, case_id = visit.query(Filters), await visit.form(Verdict), visit.number("id")
    judged = await visit.service.transact(judging.judge, form.seen, form.label, visit.member.id)
    if judged is None:
        notice = "Nothing was saved, because this case has just changed. Look at it again."
        return redirect(filters.url(f"/cases/{case_id}"), notice)
    onward = filters.url(f"/cases/{form.following}" if form.following else "/cases")
    if judged != form.seen:
        onward = onward.update_query(judged=judged)
    return redirect(onward, f"Case {case_id}: {name_of(form.label)}.")


@routes.post("/cases/{id:#}/undo")
async def undo(visit: Visit) -> web.Response:
    filters, form = visit.query(Filters), await visit.form(Undo)
    undone = await visit.service.transact(judging.undo, form.judged, visit.member.id)
    notice = "The verdict is undone." if undone else "Nothing was undone: the case has changed."
    return redirect(filters.url(f"/cases/{visit.number('id')}"), notice)


@routes.post("/cases/{id:#}/withdraw")
async def withdraw(visit: Visit) -> web.Response:
    filters, form = visit.query(Filters), await visit.form(Shown)
    done = await visit.service.transact(judging.withdraw, form.seen, visit.member.id)
    notice = "The verdict is withdrawn." if done else "Nothing was withdrawn: the case has changed."
    return redirect(filters.url(f"/cases/{visit.number('id')}"), notice)


def _quick_labels(db: Database, case: Case) -> list[str]:
    """The case's own likeliest, then those that experts give most often here."""
    local = Counter(row["truth"] for row in activity.latest_reviewed(db, 300, sampled=False))
    common = (x for x, _count in local.most_common() if x in actions.labels(case.state))
    likely = likeliest(case.state)
    return list(dict.fromkeys([*case.state.findings, *likely[:3], *common, *likely]))[:QUICK_LABELS]


def _files(db: Database, media: Media, case: Case) -> list[dict[str, str | None]]:
    """A name is None once the file has been deleted to save space."""

    def stored(name: str) -> str | None:
        return name if media.path(name).exists() else None

    return [
        {"clip": stored(x.stem + outputs.LABELLED_CLIP), "photo": stored(x.stem + outputs.STILLS)}
        if x.result["kind"] == "clip"
        else {"photo": stored(x.stem + outputs.CLEAN_PHOTO)}
        for x in scans.of_case(db, case.id)
    ]


def _history(db: Database, case: Case) -> list[dict[str, Any]]:
    return [
        row | {"author": staff.get(db, row["author_id"]).title if row["author_id"] else "An expert"}
        for row in case_lists.verdicts(db, case.id)
    ]


def _neighbours(db: Database, filters: Filters, case: Case) -> dict[str, int | None]:
    """In the list that the expert came from. A case that has left it leads to its start."""
    listed = case_lists.matching(db, filters.selection, (filters.page + 20) * PAGE)
    position = listed.index(case.id) if case.id in listed else -1
    return {
        "previous": listed[position - 1] if position > 0 else None,
        "following": next(iter(listed[position + 1 :]), None),
    }
