"""All that the key knows, and what farmers are told about each problem."""

from collections.abc import Iterator
from functools import cached_property

from bot.content.chances import chances, signs
from bot.content.entries import (
    STAGE,
    Creature,
    Entry,
    Group,
    Healthy,
    Id,
    Levels,
    Precaution,
    Problem,
    Question,
    Stage,
)
from bot.content.thresholds import ActionRule, Measure
from inference.labels import HEALTHY

Table = dict[str, dict[str, dict[str, float]]]


class Content(Entry, frozen=True):
    problems: dict[Id, Problem]
    healthy: Healthy
    groups: dict[Id, Group]
    questions: dict[Id, Question]
    stages: dict[str, Stage]
    creatures: dict[Id, Creature]
    precautions: dict[Id, Precaution]
    measures: dict[Id, Measure]
    thresholds: dict[Id, ActionRule]

    def in_group(self, group: str) -> list[str]:
        return [label for label, problem in self.problems.items() if problem.group == group]

    def mistaken_for(self, label: str) -> list[str]:
        """The problems that a photo model takes for this label."""
        return [name for name, problem in self.problems.items() if label in problem.looks_like]

    def table(self) -> Table:
        """For each problem and `healthy`, and each question, the chance of each option."""
        return self._table

    def usual_answer(self, label: str, question: str) -> str:
        row = self._table[label][question]
        return max(row, key=row.__getitem__)

    def signs_of(self, label: str) -> frozenset[tuple[str, str]]:
        """The questions and options that point to this problem, or to a healthy crop."""
        return self._signs.get(label, frozenset())

    def stage_at(self, days_since_planting: int) -> str:
        """The stage of a medium variety."""
        in_order = sorted(self.stages, key=lambda stage: self.stages[stage].usual)
        begun = [stage for stage in in_order if self.stages[stage].usual <= days_since_planting]
        return begun[-1] if begun else in_order[0]

    def possible_stages(self, days_since_planting: int | None) -> list[str]:
        """The stages that some variety is in. Empty if the date is not this season's."""
        days = days_since_planting
        if days is None:
            return []
        return [
            name for name, stage in self.stages.items() if stage.earliest <= days <= stage.latest
        ]

    def sentences(self) -> Iterator[str]:
        """Everything here that needs translating."""
        for problem in self.problems.values():
            yield from problem.sentences()
        for question in self.questions.values():
            yield question.text
            for option in question.options.values():
                yield from (option.text, option.because)
        yield from (group.name for group in self.groups.values())
        yield from (creature.name for creature in self.creatures.values())
        yield from (precaution.text for precaution in self.precautions.values())
        for measure in self.measures.values():
            yield from filter(None, (measure.text, measure.out_of))

    @cached_property
    def _table(self) -> Table:
        return {
            label: {name: chances(x, named.get(name, {})) for name, x in self.questions.items()}
            for label, named in self._named.items()
        }

    @cached_property
    def _signs(self) -> dict[str, frozenset[tuple[str, str]]]:
        return {
            label: frozenset(
                (name, option)
                for name, levels in named.items()
                if label == HEALTHY or not self.questions[name].hint_only
                for option in signs(self.questions[name], levels)
            )
            for label, named in self._named.items()
        }

    @cached_property
    def _named(self) -> dict[str, dict[str, Levels]]:
        return {HEALTHY: self.healthy.answers} | {
            label: problem.answers | {STAGE: self._stage_levels(problem)}
            for label, problem in self.problems.items()
        }

    def _stage_levels(self, problem: Problem) -> Levels:
        seen: Levels = {x: "sometimes" if x in problem.stages else "never" for x in self.stages}
        return seen | problem.answers.get(STAGE, {})
