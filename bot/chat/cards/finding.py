"""The card of a case that has a name."""

import math
from collections.abc import Collection, Sequence

from babel.lists import format_list

from bot.cases import actions
from bot.cases.log import Case
from bot.cases.state import CaseState
from bot.chat.cards import decision
from bot.chat.cards.advice import urgency_line, what_to_do
from bot.chat.cards.parts import Body, Rows, case_button
from bot.chat.cards.question import back_button
from bot.chat.messages import Button, button
from bot.content.language import _, current
from bot.content.layout import lines, paragraphs
from bot.content.loader import content
from bot.content.names import OTHER, name_of, urgency_rank
from inference.labels import HEALTHY
from inference.media.drawing import colour_of

VERY_LIKELY = 0.93
_SQUARES = {
    "🟥": (230, 30, 30),
    "🟧": (255, 150, 0),
    "🟨": (255, 220, 0),
    "🟦": (30, 80, 240),
    "🟪": (150, 40, 210),
    "🟫": (125, 75, 30),
    "⬜": (255, 255, 255),
    "⬛": (0, 0, 0),
}


def body(case: Case, boxed_labels: Collection[str]) -> Body:
    state = case.state
    if len(state.findings) == 1:
        title, text, extras = _one_problem(case, next(iter(state.findings)), boxed_labels)
    elif state.findings:
        title, text, extras = _several_problems(state)
    else:  # The farmer rejected them all.
        title, text = name_of(OTHER), what_to_do(OTHER)
        extras = [[case_button("🔍 " + _("Help me find out"), "doubt", case)]]
    judging = [] if state.verdict else _judging_rows(case)
    return Body(title, paragraphs(state.note and f"💬 {state.note}", text), [*judging, *extras])


def _one_problem(case: Case, label: str, boxed_labels: Collection[str]) -> Body:
    state = case.state
    by_key = state.conclusion_for(label)
    if label == HEALTHY and state.assessment.opinion is None:
        advice = _("Look again in a week.")
    else:
        advice = what_to_do(label, by_key.confirmed)
    text = paragraphs(
        lines(_basis_line(state, label), _because(by_key.reasons)),
        urgency_line(label, by_key.acute),
        _counts(state),
        advice,
    )
    rows = (
        [[case_button("🔍 " + _("One check to be sure"), "sure", case)]]
        if state.second_question
        else []
    )
    if label in content().problems:
        more = [button("📖 " + _("More"), "more", label)]
        if label in boxed_labels and state.assessment.kind == "photo":
            more.append(case_button("🔲 " + _("Show marks"), "boxes", case))
        rows += [more, [decision.offer(case, label)]]
    if label == HEALTHY and not state.verdict:
        rows.append([case_button("🔍 " + _("I do see a problem"), "doubt", case)])
    if actions.can_go_back(state):
        rows.append([back_button(case)])
    return Body(name_of(label), text, rows)


def _several_problems(state: CaseState) -> Body:
    text = paragraphs(
        _("These photos show different problems.") if state.assessment.kind == "photo" else None,
        _counts(state),
        urgency_line(max(state.findings, key=urgency_rank)),
        _("Advice for one can make another worse. Read about each, and ask an adviser."),
    )
    explained = (label for label in state.findings if label in content().problems)
    rows = [[button(f"📖 {name_of(label)}", "more", label)] for label in explained]
    return Body(_("More than one problem"), text, rows)


def _judging_rows(case: Case) -> Rows:
    """The first button confirms, and the second starts a correction."""
    state = case.state
    settled = all(basis == "farmer" for basis in state.findings.values())
    agree = case_button("✅ " + _("Saved") if settled else "👍 " + _("Right"), "all", case)
    change = case_button("✏️ " + (_("Change") if state.is_judged else _("Wrong")), "fix", case)
    rows = [[agree, change] if state.findings else [change]]
    if len(state.assessment.found) > 1:
        rows += [_accept_or_reject(case, label) for label in state.assessment.found]
    return rows


def _accept_or_reject(case: Case, label: str) -> list[Button]:
    basis = case.state.findings.get(label)
    return [
        case_button(f"{'✅' if basis == 'farmer' else '👍'} {name_of(label)}", "keep", case, label),
        case_button(f"{'❌' if basis else '🚫'} {name_of(label)}", "drop", case, label),
    ]


def _basis_line(state: CaseState, label: str) -> str:
    basis, opinion = state.findings[label], state.assessment.opinion
    if basis == "expert":
        return "🧑‍🌾 " + _("An expert says so.")
    if basis == "check":
        return "🔍 " + _("Your field check points to this.")
    if basis == "farmer":
        corrected = label in state.corrections
        return "✅ " + (_("You corrected this.") if corrected else _("You confirmed this."))
    if opinion is None or label != opinion.label:
        return _("Likely")
    words = _("Very likely") if opinion.confidence >= VERY_LIKELY else _("Likely")
    return f"{words} ({min(99, round(100 * opinion.confidence))}%)"


def _because(reasons: Sequence[tuple[str, str]]) -> str | None:
    asked = content().questions
    given = (asked[x].options.get(option) for x, option in reasons if x in asked)
    if not (clauses := [_(option.because) for option in given if option]):
        return None
    return _("Because {reasons}.", reasons=format_list(clauses, locale=current.get()))


def _counts(state: CaseState) -> str | None:
    seen = state.shown
    if seen.kind != "clip" and len(seen.found) < 2:
        return _("Photos used: {count}", count=seen.photos) if seen.photos > 1 else None
    several, rows = len(seen.found) > 1 and not state.verdict, []
    for label in {**state.findings, **(seen.found if several else {})}:
        count, basis = seen.found.get(label), state.findings.get(label)
        mark = {None: " 🚫", "model": ""}.get(basis, " ✅")
        if count or several:
            rows.append(f"{_square(label)} {name_of(label)}{f': {count}' if count else ''}{mark}")
    heading = _("Marks counted in the clip:") if seen.kind == "clip" else None
    return lines(heading, *rows) if rows else None


def _square(label: str) -> str:
    """In the colour of the label's boxes, where there is such a square."""
    return next((x for x, rgb in _SQUARES.items() if math.dist(rgb, colour_of(label)) < 40), "•")
