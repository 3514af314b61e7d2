"""The card for a picture that shows no problem to judge."""

from bot.cases.assessment import Assessment
from bot.cases.log import Case
from bot.chat.cards.advice import what_to_do
from bot.chat.cards.parts import Body, case_button
from bot.content.language import N_, _
from bot.content.layout import lines
from bot.content.names import creature_name
from inference.labels import NOT_RICE

_FLAWS = {
    "blurred": N_("It is too blurred. Hold still, tap the leaf on the screen, and try again."),
    "dark": N_("It is too dark. Try again in daylight."),
    "glare": N_("The light is too bright. Shade the leaf with your body and try again."),
    "far": N_("The plants are too far away. Go closer, until one plant fills the picture."),
    NOT_RICE: N_("This does not look like rice"),
}


def body(case: Case) -> Body:
    assessment = case.state.assessment
    if group := assessment.helpful_creature:
        doubt = case_button("🔍 " + _("I do see a problem"), "doubt", case)
        words = "💚 " + _("This one helps you. It eats pests, so leave it.")
        return Body(creature_name(group), words, [[doubt]])
    if assessment.opinion and assessment.opinion.flaw:
        describe = case_button("💬 " + _("Describe the problem"), "doubt", case)
        return Body(_("Please try again"), _(_FLAWS[assessment.opinion.flaw]), [[describe]])
    insist = case_button("✏️ " + _("It is rice"), "fix", case)
    return Body(_(_FLAWS[NOT_RICE]), what_to_do(NOT_RICE), [[insist]])


def left_out(assessment: Assessment) -> str | None:
    if not assessment.left_out:
        return None
    count = _("Photos left out: {count}", count=len(assessment.left_out))
    return lines(f"⚠️ {count}", _(_FLAWS[assessment.left_out[-1]]))
