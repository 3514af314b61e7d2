"""The card of a case that the key is working on."""

from bot.cases import actions
from bot.cases.key import KeyState
from bot.cases.log import Case
from bot.cases.state import CaseState
from bot.chat.cards.parts import Body, Rows, case_button
from bot.chat.messages import Button, in_rows
from bot.content.entries import UNKNOWN
from bot.content.language import _
from bot.content.layout import bullets, lines, paragraphs
from bot.content.loader import content
from bot.content.names import name_of

MOST_CANDIDATES = 3


def body(case: Case, key: KeyState) -> Body:
    state, assessment = case.state, case.state.assessment
    # With no photo and no answer yet, the likeliest problems are only the commonest.
    informed = assessment.scores or assessment.creature or state.answers
    names = bullets(map(name_of, key.candidates[:MOST_CANDIDATES]))
    running = lines(_("It could be:"), names) if informed and names else None
    if key.question:
        wait = _("Do not treat it yet. This check will help:") if running else None
        text = paragraphs(running, wait, asking(key.question))
        buttons = options(case, key.question)
    else:
        safe = bullets(map(_, key.safe_advice))
        text = paragraphs(
            _("Your checks did not settle it.") if state.answers else None,
            running,
            lines(_("This is safe to do meanwhile:"), safe) if safe else None,
            _("Do not spray yet. Show the plant to an adviser."),
        )
        buttons = []
    last_row = [case_button("✏️ " + _("I know what it is"), "fix", case)]
    if actions.can_go_back(state):
        last_row.insert(0, back_button(case))
    if assessment.kind == "clip":
        text = paragraphs(text, _("Or send a close photo of one sick plant."))
    else:
        words = _("Add another photo") if assessment.scans else _("Add a photo")
        buttons.append([case_button(f"📷 {words}", "add", case)])
    return Body(_title(case), text, [*buttons, last_row])


def asking(question_id: str) -> str:
    return "🔍 " + _(content().questions[question_id].text)


def options(case: Case, question_id: str) -> Rows:
    question, choices = content().questions[question_id], list[Button]()
    for option_id, option in question.options.items():
        choice = case_button(_(option.text), "answer", case, question_id, option_id)
        if question.drawings and option_id != UNKNOWN:
            choice = choice.model_copy(update={"picture": f"{question_id}/{option_id}"})
        choices.append(choice)
    return in_rows(choices, 1)


def answers_in_words(state: CaseState) -> list[tuple[str, str]]:
    """Each question that the content still has, and the farmer's answer to it."""
    questions = content().questions
    return [
        (_(questions[x].text), _(questions[x].options[option].text))
        for x, option in state.answers.items()
        if x in questions and option in questions[x].options
    ]


def back_button(case: Case) -> Button:
    return case_button("↩️ " + _("Back"), "undo", case)


def _title(case: Case) -> str:
    assessment = case.state.assessment
    if assessment.creature_name:
        return assessment.creature_name
    return _("Not sure") if assessment.scores else _("Describe the problem")
