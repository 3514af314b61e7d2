"""What labels are called, and how urgent they are."""

from typing import get_args

from bot.content.entries import Urgency
from bot.content.language import N_, _, picture_language, speaking
from bot.content.loader import content
from inference.labels import HEALTHY, NOT_RICE, display_name

OTHER = "other"
"""A person's word that the problem is none of our labels."""
NO_PROBLEM = (HEALTHY, NOT_RICE)
_PLAIN_NAMES = {HEALTHY: N_("Healthy"), NOT_RICE: N_("Not rice"), OTHER: N_("Something else")}
_URGENCIES = get_args(Urgency)


def name_of(label: str) -> str:
    problem = content().problems.get(label)
    return _(problem.name if problem else _PLAIN_NAMES.get(label) or display_name(label))


def creature_name(group: str) -> str:
    creature = content().creatures.get(group)
    return _(creature.name) if creature else display_name(group)


def urgency_rank(label: str) -> int:
    """Higher is more urgent; 0 where we have no advice."""
    problem = content().problems.get(label)
    return 1 + _URGENCIES.index(problem.urgency) if problem else 0


def is_urgent(label: str) -> bool:
    return urgency_rank(label) > _URGENCIES.index("high")


def picture_words() -> dict[str, str]:
    """What a scan writes on pictures, in the current language."""
    with speaking(picture_language()):
        verdicts = {"unsure": _("Not sure"), "retake": _("Please try again")}
        return verdicts | {label: name_of(label) for label in (*content().problems, *_PLAIN_NAMES)}
