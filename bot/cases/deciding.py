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


def is_acute(state: CaseState, label: str) -> bool:
    return state.concluded == label and state.conclusion.acute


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


def needs_count(label: str, stage: str | None) -> bool:
    """Whether spending depends on a count. Where it does not, the answer comes at once."""
    rule = rule_for(label)
    return rule.remedy_for(stage) == "treatment" and rule.threshold_for(stage) is not None


def decide(label: str, stage: str | None, over: bool | None, acute: bool = False) -> Decision:
    """`over` says whether a count reached the threshold, and is None without one."""
    remedy = rule_for(label).remedy_for(stage)
    if remedy == "none":
        return "spray_cannot_help"
    if over and remedy == "treatment":
        return "ask_adviser"
    return "wait" if over is False and not acute else "without_spray"
