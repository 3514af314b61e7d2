"""The message that shows a case. It is drawn afresh from the case's state after every tap."""

from bot.cases.state import CaseState
from bot.chat.messages import Button, Message, button, lines, paragraphs
from bot.chat.turn import Context
from bot.content.advice import ADVICE, OTHER, name_of, urgency_rank
from bot.content.language import N_, _
from inference.labels import HEALTHY, NOT_RICE
from storage import fields, reviews

VERY_LIKELY = 0.93
_URGENCY = {
    "low": ("🟢", N_("Not urgent")),
    "medium": ("🟡", N_("Act this week")),
    "high": ("🟠", N_("Act in a day or two")),
    "highest": ("🔴", N_("Act today")),
}
_FLAWS = {
    "blurred": N_("It is too blurred. Hold still, tap the leaf on the screen, and try again."),
    "dark": N_("It is too dark. Try again in daylight."),
    "glare": N_("The light is too bright. Shade the leaf with your body and try again."),
    "far": N_("The plants are too far away. Go closer, until one plant fills the picture."),
}
# The colours of the boxes in a clip.
_SWATCHES = {
    "sheath_blight": "🟥",
    "stem_borer": "🟪",
    "brown_spot": "🟦",
    "leaf_blast": "🟧",
    "neck_blast": "🟫",
    "bacterial_leaf_blight": "🟨",
    "narrow_brown_spot": "⬜",
    "leaf_scald": "⬛",
}
Rows = list[list[Button]]


def card(context: Context, state: CaseState) -> Message:
    if state.findings:
        title, text, buttons = _finding(state)
    elif state.answer.found:
        title, text = _("Something else"), _other_advice()
        buttons = [*_rows_for_each_problem(state), [_change(state)]]
    elif state.inquiry:
        title, text, buttons = _unsure(state)
    else:
        title, text, buttons = _refusal(state)

    waiting = reviews.is_asked(context.db, state.case.id)
    if context.has_experts and not waiting and not state.latest("review"):
        buttons.append([button("🧑‍🌾 " + _("Ask an expert"), "ask", state.case.id)])
    field = fields.get(context.db, state.case.field_id)
    footer = lines(
        "⏳ " + _("An expert will look at this and answer here.") if waiting else None,
        f"📍 {field.name}" if field else None,
    )
    return Message(
        title=title,
        text=paragraphs(text, footer),
        buttons=buttons,
        attachment=state.answer.picture,
    )


def urgency_line(label: str) -> str | None:
    if label not in ADVICE.problems:
        return None
    light, words = _URGENCY[ADVICE.problems[label].urgency]
    return f"{light} {_(words)}"


def what_to_do(label: str) -> str:
    if label == HEALTHY:
        return _(
            "No problem shows in this picture. Some hide low down, "
            "so also part the plants and look at the stem base."
        )
    if label == NOT_RICE:
        return _("Send a close photo of a rice leaf, stem or head.")
    if label not in ADVICE.problems:
        return _other_advice()
    problem = ADVICE.problems[label]
    steps = lines(*(f"• {_(step)}" for step in problem.now))
    caution = _(problem.caution) if problem.caution else None
    if not problem.drastic:
        return paragraphs(steps, caution)
    # The model knows no hunger, drought or herbicide, so its word alone must not cost a crop.
    question = _(ADVICE.checks[problem.check].question)
    guarded = lines(
        "🔍 " + _("Check first: {question}", question=question),
        "• " + _("Only if yes: {step}", step=_(problem.drastic)),
    )
    return paragraphs(steps, guarded, caution)


def details(label: str) -> Message:
    problem = ADVICE.problems[label]
    return Message(
        title=name_of(label),
        text=paragraphs(
            urgency_line(label),
            what_to_do(label),
            "👁 " + _("Signs: {text}", text=_(problem.signs)),
            None if problem.drastic else "🔍 " + _(ADVICE.checks[problem.check].question),
            "🦠 " + _("Cause: {text}", text=_(problem.cause)),
            "🌱 " + _("Next season: {text}", text=_(problem.next_season)),
            lines(
                _("Source: {text}", text=problem.source),
                _("No agronomist has reviewed this advice. Ask a local adviser before you spend."),
            ),
        ),
    )


def _other_advice() -> str:
    return _(
        "I know only some diseases and pests, and not hunger, drought or weedkiller damage. "
        "Show the plant to a local adviser."
    )


def _finding(state: CaseState) -> tuple[str, str, Rows]:
    case_id, answer, labels = state.case.id, state.answer, list(state.findings)
    note = state.latest("note")
    if len(labels) == 1:
        title = name_of(labels[0])
        advice = paragraphs(
            lines(_basis_line(state), urgency_line(labels[0])),
            _counts(state),
            what_to_do(labels[0]),
        )
    else:
        title = _("More than one problem")
        advice = paragraphs(
            _("These photos show different problems.") if answer.kind == "photo" else None,
            _counts(state),
            urgency_line(max(labels, key=urgency_rank)),
            _("Advice for one can make another worse. Read about each, and ask an adviser."),
        )
    text = paragraphs("💬 " + note.detail if note else None, advice)

    buttons: Rows = []
    if not state.latest("review"):
        settled = all(basis == "farmer" for basis in state.findings.values())
        words = "✅ " + _("Saved") if settled else "👍 " + _("Right")
        agree = (
            button(words, "pick", case_id, labels[0])
            if len(labels) == 1
            else button(words, "all", case_id)
        )
        buttons += [[agree, _change(state)], *_rows_for_each_problem(state)]
    explained = [label for label in labels if label in ADVICE.problems]
    if len(labels) == 1:
        extras = [button("📖 " + _("More"), "more", label) for label in explained]
        if explained and answer.kind == "photo" and answer.found:
            extras.append(button("🔲 " + _("Show marks"), "boxes", case_id))
        buttons += [extras] if extras else []
    else:
        buttons += [[button(f"📖 {name_of(label)}", "more", label)] for label in explained]
    return title, text, buttons


def _basis_line(state: CaseState) -> str:
    basis = state.findings[state.main_label or ""]
    if basis == "expert":
        return "🧑‍🌾 " + _("An expert says so.")
    if basis == "check":
        return "🔍 " + _("Your field check points to this.")
    if basis == "farmer":
        agreed = state.main_label in state.answer.found
        return "✅ " + (_("You confirmed this.") if agreed else _("You corrected this."))
    opinion = state.answer.opinion
    if state.main_label != opinion.label:
        return _("Likely")
    words = _("Very likely") if opinion.confidence >= VERY_LIKELY else _("Likely")
    return f"{words} ({min(99, round(100 * opinion.confidence))}%)"


def _counts(state: CaseState) -> str | None:
    answer = state.answer
    if answer.kind == "photo" and len(state.findings) == 1:
        return _("Photos used: {count}", count=answer.files) if answer.files > 1 else None
    rows = []
    for label, basis in state.findings.items():
        count = answer.found.get(label)
        if count or len(state.findings) > 1:
            rows.append(
                f"{_SWATCHES.get(label, '•')} {name_of(label)}"
                + (f": {count}" if count else "")
                + ("" if basis == "model" else " ✅")
            )
    if not rows:
        return None
    return lines(_("Marks counted in the clip:") if answer.kind == "clip" else None, *rows)


def _rows_for_each_problem(state: CaseState) -> Rows:
    if len(state.answer.found) < 2:
        return []
    return [
        [
            button(f"👍 {name_of(label)}", "keep", state.case.id, label),
            button(f"❌ {name_of(label)}", "drop", state.case.id, label),
        ]
        for label in state.answer.found
    ]


def _change(state: CaseState) -> Button:
    untouched = all(basis == "model" for basis in state.findings.values())
    return button("✏️ " + (_("Wrong") if untouched else _("Change")), "fix", state.case.id)


def _unsure(state: CaseState) -> tuple[str, str, Rows]:
    assert state.inquiry
    case_id, inquiry = state.case.id, state.inquiry
    buttons: Rows = []
    if inquiry.next_check:
        text = paragraphs(
            lines(_("It could be:"), *(f"• {name_of(label)}" for label in inquiry.remaining)),
            _("Do not treat it yet. This check will help:"),
            "🔍 " + _(ADVICE.checks[inquiry.next_check].question),
        )
        buttons.append(
            [
                button(_("Yes"), "check", case_id, inquiry.next_check, "yes"),
                button(_("No"), "check", case_id, inquiry.next_check, "no"),
            ]
        )
    else:
        settled = _("Your checks did not settle it.") if state.check_answers else None
        nothing_else = inquiry.remaining == [HEALTHY]
        text = paragraphs(settled, what_to_do(HEALTHY if nothing_else else OTHER))
    if state.answer.kind == "photo":
        buttons.append([button("📷 " + _("Add another photo"), "add", case_id)])
    else:
        text = paragraphs(text, _("Or send a close photo of one sick plant."))
    buttons.append([button("✏️ " + _("I know what it is"), "fix", case_id)])
    if state.check_answers:
        buttons.append([button("↩️ " + _("Check again"), "recheck", case_id)])
    return _("Not sure"), text, buttons


def _refusal(state: CaseState) -> tuple[str, str, Rows]:
    flaw = state.answer.opinion.flaw
    if flaw:
        return _("Please try again"), _(_FLAWS[flaw]), []
    insist = button("✏️ " + _("It is rice"), "fix", state.case.id)
    return _("This does not look like rice"), what_to_do(NOT_RICE), [[insist]]


def all_labels(state: CaseState) -> list[str]:
    known = dict.fromkeys((HEALTHY, *ADVICE.problems, *state.answer.opinion.scores))
    return [*sorted(known, key=name_of), OTHER, NOT_RICE]


def likeliest_others(state: CaseState, most: int = 3) -> list[str]:
    scores = state.answer.opinion.scores
    return [label for label in scores if label != state.main_label][:most]
