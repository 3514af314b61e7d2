"""The answer to "Do I need to spend money?", and the question of the crop's stage before it."""

from collections.abc import Mapping

from bot.cases.deciding import Decision
from bot.cases.guidance import Guidance
from bot.cases.log import Case
from bot.chat.cards.advice import what_to_do
from bot.chat.cards.parts import Rows, expert_rows
from bot.chat.cards.question import asking
from bot.chat.messages import Button, Message, button
from bot.chat.turn import Turn
from bot.content.entries import STAGE
from bot.content.language import N_, _
from bot.content.layout import lines, paragraphs
from bot.content.loader import content
from bot.content.names import name_of
from bot.reports.counts import amount, level
from storage.counts import Count

HEADLINES: Mapping[Decision, tuple[str, str]] = {
    "wait": ("🟢", N_("No need to spend money now")),
    "without_spray": ("🟡", N_("Do this, without a spray")),
    "ask_adviser": ("🔴", N_("Ask an adviser about treatment today")),
    "spray_cannot_help": ("🚫", N_("A spray cannot help")),
}


def offer(case: Case, label: str) -> Button:
    return button("💰 " + _("Do I need to spend money?"), "spend", case.id, label)


def stage_question(guidance: Guidance) -> Message:
    question = content().questions[STAGE]
    rows = [
        [
            button(
                _(question.options[stage].text), "spend", guidance.case.id, guidance.label, stage
            ).model_copy(update={"picture": f"{STAGE}/{stage}" if question.drawings else None})
        ]
        for stage in question.choices
    ]
    return Message(title=name_of(guidance.label), text=asking(STAGE), buttons=rows)


def answer(turn: Turn, guidance: Guidance, decision: Decision) -> Message:
    case, count = guidance.case, guidance.count
    needs_adviser = decision == "ask_adviser" or _warning(guidance, decision)
    rows = expert_rows(turn, case) if needs_adviser else []
    if guidance.threshold:
        words = _("Count again") if count else _("Count how bad it is")
        rows.append([button(f"🔢 {words}", "count", case.id, guidance.label, guidance.stage)])
    rows += [[undo_button(count)]] if count else stage_rows(guidance)
    icon, headline = HEADLINES[decision]
    text = paragraphs(subject(guidance), reasons(guidance, decision))
    return Message(title=f"{icon} {_(headline)}", text=text, buttons=rows)


def reasons(guidance: Guidance, decision: Decision) -> str:
    label = guidance.label
    checked = guidance.case.state.conclusion_for(label).confirmed
    return paragraphs(
        _against_threshold(guidance),
        _("It is spreading fast now.") if guidance.is_acute else None,
        _warning(guidance, decision),
        None if decision == "wait" else what_to_do(label, checked),
        "📅 " + _("Look again in {count} days.", count=guidance.rule.look_again_days),
    )


def subject(guidance: Guidance) -> str:
    """Names the stage where it matters, so that the farmer can see a wrong one."""
    name = name_of(guidance.label)
    if guidance.stage is None or not guidance.rule.depends_on_stage:
        return name
    return f"{name} · {_(content().questions[STAGE].options[guidance.stage].text)}"


def stage_rows(guidance: Guidance) -> Rows:
    words = "🌾 " + _("The crop is at another stage")
    return [[button(words, "stage", guidance.case.id)]] if guidance.rule.depends_on_stage else []


def undo_button(count: Count) -> Button:
    return button("↩️ " + _("Back"), "uncount", count.id, revision=count.revision)


def _against_threshold(guidance: Guidance) -> str:
    threshold, count = guidance.threshold, guidance.count
    if threshold is None:
        return _("I know of no threshold for this.")
    unit, yours = content().measures[threshold.measure].unit, None
    if count and count.figure is not None:
        figure = amount(count.figure, unit)
        over = _("Your count, {amount}, is at or over the threshold.", amount=figure)
        yours = (
            over
            if count.is_over
            else _("Your count, {amount}, is under the threshold.", amount=figure)
        )
    return lines(
        yours,
        _("Threshold: {level}", level=level(threshold.level, threshold.up_to, unit)),
        _("Source: {text}", text=threshold.source),
    )


def _warning(guidance: Guidance, decision: Decision) -> str | None:
    """Where the answer is not to spray, but an adviser should still have a say."""
    if decision in ("wait", "ask_adviser"):
        return None
    if guidance.is_acute or (guidance.count and guidance.count.is_over):
        return "⚠️ " + _("Show an adviser today.")
    if guidance.rule.remedy_for(guidance.stage) == "treatment":
        return _("If it is bad or spreading, ask an adviser whether treatment would pay.")
    return None
