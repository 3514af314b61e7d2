"""Checks what no entry can check by itself: that it agrees with the others."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from bot.content.drawings import drawing_path
from bot.content.entries import STAGE, Problem, Question
from bot.content.model import Content
from inference.labels import HEALTHY, NOT_RICE

LARGEST_GROUP = 8
LONGEST_IDS = 36
"""Of a question's and an option's ids together, since both go into a button's 64 bytes."""
LONGEST_ADVICE = 600
"""Of what one card says about a problem. A caption holds 1,024 characters with its headings."""
_RESERVED = (HEALTHY, NOT_RICE, "other")


@dataclass(frozen=True)
class Fault:
    place: tuple[str, ...]
    """Such as ("problems", "tungro", "group")."""
    message: str


def faults_of(content: Content) -> Iterator[Fault]:
    if STAGE not in content.questions or set(content.questions[STAGE].choices) != {*content.stages}:
        yield Fault(("questions", STAGE, "options"), "must be the same as the entries of [stages]")
    yield from _answer_faults(content, ("healthy", "answers"), content.healthy.answers)
    for name, question in content.questions.items():
        yield from _question_faults(content, name, question)
    for label, problem in content.problems.items():
        yield from _problem_faults(content, label, problem)
    for name, creature in content.creatures.items():
        yield from unknown(("creatures", name, "points_to"), creature.points_to, content.problems)
    for name, precaution in content.precautions.items():
        yield from unknown(("precautions", name, "harms"), precaution.harms, content.problems)
    for label, rule in content.thresholds.items():
        place, stages = ("thresholds", label), [x for y in rule.levels for x in y.stages]
        yield from unknown(place, [label], content.problems)
        yield from unknown((*place, "remedy_at"), rule.remedy_at, content.stages)
        yield from unknown((*place, "levels"), stages, content.stages)
        yield from unknown((*place, "levels"), (x.measure for x in rule.levels), content.measures)


def signless(content: Content) -> Iterator[Fault]:
    """Only for content that has no other fault, since it needs the table."""
    for label in content.problems:
        if not content.signs_of(label):
            message = "names no sign, so the key could never conclude it"
            yield Fault(("problems", label, "answers"), message)


def unknown(place: tuple[str, ...], used: Iterable[str], known: Collection[str]) -> Iterator[Fault]:
    for name in used:
        if name not in known:
            yield Fault(place, f"`{name}` is not one of: {', '.join(known)}")


def _question_faults(content: Content, name: str, question: Question) -> Iterator[Fault]:
    yield from unknown(("questions", name, "default"), question.default, question.choices)
    not_after = {other: [option] for other, option in question.not_after.items()}
    yield from _answer_faults(content, ("questions", name, "not_after"), not_after)
    if question.drawings and not all(drawing_path(f"{name}/{x}") for x in question.choices):
        yield Fault(("questions", name, "options"), "one has no drawing, so set `drawings = false`")
    for option in question.options:
        if len(name + option) > LONGEST_IDS:
            message = f"the two ids together are longer than {LONGEST_IDS} characters"
            yield Fault(("questions", name, "options", option), message)


def _problem_faults(content: Content, label: str, problem: Problem) -> Iterator[Fault]:
    place = ("problems", label)
    if label in _RESERVED:
        yield Fault(place, "this id is taken, and is not a problem")
    yield from unknown((*place, "group"), [problem.group], content.groups)
    if label in content.in_group(problem.group)[LARGEST_GROUP:]:
        yield Fault((*place, "group"), f"a group holds {LARGEST_GROUP} problems at most")
    yield from unknown((*place, "stages"), problem.stages, content.stages)
    yield from unknown((*place, "looks_like"), problem.looks_like, [HEALTHY, *content.problems])
    yield from unknown((*place, "confirmed_by"), problem.confirmed_by, content.questions)
    if problem.second_question:
        yield from unknown(
            (*place, "second_question"), [problem.second_question], content.questions
        )
    yield from _answer_faults(content, (*place, "answers"), problem.answers)
    acute = {question: [option] for question, option in problem.acute.items()}
    yield from _answer_faults(content, (*place, "acute"), acute)
    advice = (*problem.now, problem.drastic, problem.caution, problem.check)
    more = (problem.signs, problem.check, problem.cause, problem.next_season, problem.source)
    if any(sum(len(x or "") for x in card) > LONGEST_ADVICE for card in (advice, more)):
        yield Fault(place, f"its advice is too long for a card of {LONGEST_ADVICE} characters")


def _answer_faults(
    content: Content, place: tuple[str, ...], answers: Mapping[str, Iterable[str]]
) -> Iterator[Fault]:
    for name, options in answers.items():
        if name in content.questions:
            yield from unknown((*place, name), options, content.questions[name].choices)
        else:
            yield from unknown((*place, name), [name], content.questions)
