"""The words of advice for a problem."""

from bot.chat.messages import Message
from bot.content.language import N_, _
from bot.content.layout import bullets, lines, paragraphs
from bot.content.loader import content
from bot.content.names import name_of
from inference.labels import HEALTHY, NOT_RICE

_URGENCY = {
    "low": ("🟢", N_("Not urgent")),
    "medium": ("🟡", N_("Act this week")),
    "high": ("🟠", N_("Act in a day or two")),
    "highest": ("🔴", N_("Act today")),
}


def urgency_line(label: str, acute: bool = False) -> str | None:
    if label not in content().problems:
        return None
    light, words = _URGENCY["highest" if acute else content().problems[label].urgency]
    return lines(f"{light} {_(words)}", _("It is spreading fast now.") if acute else None)


def what_to_do(label: str, checked: bool = False) -> str:
    """`checked` says that the farmer has already seen what the problem's check looks for."""
    if label == HEALTHY:
        return _(
            "No problem shows in this picture. Some hide low down, "
            "so also part the plants and look at the stem base."
        )
    if label == NOT_RICE:
        return _("Send a close photo of a rice leaf, stem or head.")
    if label not in content().problems:
        return _("I have no advice for this. Show the plant to a local adviser.")
    problem = content().problems[label]
    steps, guarded = [_(step) for step in problem.now], None
    if problem.drastic and checked:
        steps.append(_(problem.drastic))
    elif problem.drastic:  # A photo's word alone must not cost a crop.
        guarded = lines(
            "🔍 " + _("Check first: {question}", question=_(problem.check)),
            "• " + _("Only if yes: {step}", step=_(problem.drastic)),
        )
    caution = _(problem.caution) if problem.caution and not checked else None
    return paragraphs(bullets(steps), guarded, caution)


def details(label: str) -> Message:
    problem = content().problems[label]
    return Message(
        title=name_of(label),
        text=paragraphs(
            urgency_line(label),
            what_to_do(label),
            "👁 " + _("Signs: {text}", text=_(problem.signs)),
            None if problem.drastic else "🔍 " + _(problem.check),
            "🦠 " + _("Cause: {text}", text=_(problem.cause)),
            "🌱 " + _("Next season: {text}", text=_(problem.next_season)),
            lines(
                _("Source: {text}", text=problem.source),
                _("No agronomist has reviewed this advice. Ask a local adviser before you spend."),
            ),
        ),
    )
