"""Reads where a case stands on the way to a decision, and stores the steps of its count."""

import time
from dataclasses import dataclass, replace

from sqlite_utils import Database

from bot.cases import counting, deciding
from bot.cases.actions import NotAllowed
from bot.cases.deciding import Decision
from bot.cases.log import Case
from bot.content.loader import content
from bot.content.thresholds import ActionRule, Threshold
from storage import counts, fields
from storage.counts import Count

DAY = 86400


@dataclass(frozen=True)
class Guidance:
    case: Case
    label: str
    stage: str | None
    count: Count | None = None

    @property
    def rule(self) -> ActionRule:
        return deciding.rule_for(self.label)

    @property
    def threshold(self) -> Threshold | None:
        return self.rule.threshold_for(self.stage)

    @property
    def needs_stage(self) -> bool:
        return self.stage is None and self.rule.depends_on_stage

    @property
    def is_acute(self) -> bool:
        return self.case.state.conclusion_for(self.label).acute

    @property
    def decision(self) -> Decision | None:
        """None while it waits for the stage or for a count."""
        if self.needs_stage:
            return None
        over = self.count.is_over if self.count and self.count.figure is not None else None
        return deciding.decide(self.label, self.stage, over, self.is_acute)


def load(db: Database, case: Case, stage: str | None = None) -> Guidance | None:
    """With today's count, if there is one. None unless the case has one problem."""
    label = deciding.problem_of(case.state)
    if label is None:
        return None
    if stage and stage not in content().stages:
        raise NotAllowed
    last = counts.latest(db, case.id, label)
    if last and stage in (None, last.stage) and _is_current(last):
        return Guidance(case, label, last.stage, last)
    return Guidance(case, label, stage or _stage_today(db, case, label))


def begin_count(db: Database, guidance: Guidance) -> Guidance:
    threshold = guidance.threshold
    if threshold is None:
        raise NotAllowed
    begun = counts.add(
        db,
        guidance.case.id,
        label=guidance.label,
        stage=guidance.stage,
        measure=threshold.measure,
        unit=content().measures[threshold.measure].unit,
        threshold=threshold.level,
        threshold_up_to=threshold.up_to,
        source=threshold.source,
    )
    return replace(guidance, count=begun)


def record(db: Database, guidance: Guidance, count: Count) -> Guidance:
    """Stores the count as a step has left it, with what follows from that."""
    count = replace(count, figure=counting.figure(count), revision=count.revision + 1)
    done = count.figure is not None
    decision = replace(guidance, count=count).decision if done else None
    count = replace(count, decision=decision, finished=time.time() if done else None)
    counts.save(db, count)
    return replace(guidance, count=count)


def _is_current(count: Count) -> bool:
    """Made within a day, against a threshold that has not been edited since."""
    now = deciding.rule_for(count.label).threshold_for(count.stage)
    if now is None or time.time() - count.created > DAY:
        return False
    asked = (now.measure, content().measures[now.measure].unit, now.level, now.source)
    return asked == (count.measure, count.unit, count.threshold, count.source)


def _stage_today(db: Database, case: Case, label: str) -> str | None:
    now, field = time.time(), fields.get(db, case.row.field_id)
    crop_days = field.crop_days(now) if field else None
    return deciding.known_stage(case.state, label, (now - case.row.created) / DAY, crop_days)
