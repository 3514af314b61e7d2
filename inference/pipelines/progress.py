"""How a long scan reports how far it has got."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the share that is done, from 0 to 1."""


def no_progress(done: float) -> None:
    """For callers that show none."""


def stage_of(progress: Progress, start: float, end: float) -> Progress:
    """Reports one stage's own 0 to 1 as this part of the whole."""
    return lambda done: progress(start + (end - start) * done)
