"""The diagnostic key: from a photo's scores and a farmer's answers to a conclusion."""

from bot.cases.key.asking import second_question
from bot.cases.key.consulting import KeyState, consult
from bot.cases.key.evidence import Evidence, fits_stage
from bot.cases.key.yes_no import from_yes_no

__all__ = ["Evidence", "KeyState", "consult", "fits_stage", "from_yes_no", "second_question"]
