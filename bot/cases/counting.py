"""A count in the field, step by step. Each function gives the count as it is after that step."""

from dataclasses import replace
from typing import Literal

from bot.cases.actions import NotAllowed
from storage.counts import Count

HILLS, SQUARES = 20, 4
MOST_AT_ONE_PLACE = 999
Step = Literal["out_of", "sample", "done"]


class OutOfRange(ValueError):
    def __init__(self, allowed: range) -> None:
        self.least, self.most = allowed[0], allowed[-1]


def places(unit: str) -> int:
    return SQUARES if unit == "per_square_metre" else HILLS


def step(count: Count) -> Step:
    if count.unit == "percent" and count.out_of is None:
        return "out_of"
    complete = count.total is not None or len(count.samples) == places(count.unit)
    return "done" if complete else "sample"


def next_range(count: Count) -> range:
    """The numbers that `with_next` takes."""
    if step(count) == "out_of":
        return range(1, MOST_AT_ONE_PLACE + 1)
    return range((100 if count.unit == "percent_of_leaf" else MOST_AT_ONE_PLACE) + 1)


def total_range(count: Count) -> range:
    """A total is the sum over all places, but for leaf surface, where it is one guess for all."""
    if count.unit == "percent_of_leaf":
        return range(100 + 1)
    return range(places(count.unit) * (count.out_of or MOST_AT_ONE_PLACE) + 1)


def with_next(count: Count, number: int) -> Count:
    if step(count) == "done":
        raise NotAllowed
    _check(number, next_range(count))
    if step(count) == "out_of":
        return replace(count, out_of=number)
    return replace(count, samples=(*count.samples, number))


def with_total(count: Count, number: int) -> Count:
    if step(count) != "sample" or count.samples:
        raise NotAllowed
    _check(number, total_range(count))
    return replace(count, total=number)


def undone(count: Count) -> Count:
    if count.total is not None:
        return replace(count, total=None)
    return (
        replace(count, samples=count.samples[:-1]) if count.samples else replace(count, out_of=None)
    )


def is_begun(count: Count) -> bool:
    return bool(count.samples) or count.total is not None or count.out_of is not None


def figure(count: Count) -> float | None:
    """In the threshold's unit, once the count is done."""
    if step(count) != "done":
        return None
    if count.total is not None:
        return figure_of_total(count, count.total)
    return _share(count, sum(count.samples))


def figure_of_total(count: Count, total: int) -> float:
    return total if count.unit == "percent_of_leaf" else _share(count, total)


def _share(count: Count, total: int) -> float:
    if count.out_of:  # Some hills are bigger than the usual one.
        return min(100, 100 * total / (places(count.unit) * count.out_of))
    return total / places(count.unit)


def _check(number: int, allowed: range) -> None:
    if number not in allowed:
        raise OutOfRange(allowed)
