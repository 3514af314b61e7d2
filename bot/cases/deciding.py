"""From a problem's name to whether it is worth money."""

from typing import Literal

from bot.cases.state import CaseState
from bot.content.entries import STAGE
from bot.content.loader import content
from bot.content.thresholds import ActionRule

Decision = Literal["wait", "without_spray", "ask_adviser", "spray_cannot_help"]
STAGE_LASTS_DAYS = 7
"""For so long, the stage that the farmer gave the key is still believed."""


def rule_for(label: str) -> ActionRule:
    return content().thresholds.get(label, ActionRule())


def problem_of(state: CaseState) -> str | None:
    """The one problem to decide on. With several, a remedy for one may worsen another."""
    label = state.main_label
    return label if len(state.findings) == 1 and label in content().problems else None


def known_stage(
    state: CaseState, label: str, case_days: float, crop_days: int | None
) -> str | None:
    """The farmer's own word or else the planting date's, if the problem occurs at that stage."""
    known = content()
    said = state.answers.get(STAGE) if case_days < STAGE_LASTS_DAYS else None
    if said in known.stages:
        return said
    if crop_days is None or not known.possible_stages(crop_days):
        return None
    usual = known.stage_at(crop_days)
    return usual if usual in known.problems[label].stages else None


def decide(
    label: str, stage: str | None, over: bool | None, acute: bool = False
) -> Decision | None:
    """`over` says whether a count reached the threshold. None if the answer needs that count."""
    rule = rule_for(label)
    remedy = rule.remedy_for(stage)
    if remedy == "none":
        return "spray_cannot_help"
    if remedy == "field_work":
        return "wait" if over is False and not acute else "without_spray"
    if over or acute:
        return "ask_adviser"
    if rule.threshold_for(stage):
        return None if over is None else "wait"
    # That no threshold is known must not hold up what can ruin a field in a day.
    return "ask_adviser" if content().problems[label].urgency == "highest" else "without_spray"
