"""Turns named levels such as "usually" into the chance of each answer."""

from bot.content.entries import UNKNOWN, Level, Levels, Question

LEVELS: dict[Level, float] = {
    "always": 0.9,
    "usually": 0.7,
    "often": 0.45,
    "sometimes": 0.2,
    "rarely": 0.05,
    "never": 0.01,
}
CANNOT_TELL = 0.05
"""The same for every problem, so that "I can't tell" says nothing."""


def chances(question: Question, named: Levels) -> dict[str, float]:
    """Named options get their level. The others share what is left, as the question's default."""
    default = {x: LEVELS[question.default.get(x, "never")] for x in question.choices}
    unnamed = sum(weight for option, weight in default.items() if option not in named)
    left = 1 - sum(LEVELS[level] for level in named.values())
    weights = {
        option: LEVELS[named[option]]
        if option in named
        else max(LEVELS["never"], left * weight / unnamed)
        for option, weight in default.items()
    }
    scale = (1 - CANNOT_TELL) / sum(weights.values())
    return {option: weight * scale for option, weight in weights.items()} | {UNKNOWN: CANNOT_TELL}


def signs(question: Question, named: Levels) -> set[str]:
    """The named options that are at least twice as likely as for a problem that names none."""
    own, default = chances(question, named), chances(question, {})
    return {
        option
        for option, level in named.items()
        if LEVELS[level] >= LEVELS["sometimes"] and own[option] >= 2 * default[option]
    }
