"""Bounds the memory of threads that work on large pictures."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class PixelBudget:
    """Admits work in order of arrival, while its pixels add up to no more than `most`."""

    def __init__(self, most: int) -> None:
        self._most = self._free = most
        self._queue = threading.Lock()  # Held while waiting, so small photos starve no large one.
        self._released = threading.Condition()

    @contextmanager
    def admit(self, pixels: int) -> Iterator[None]:
        """A picture larger than the whole budget is admitted alone."""
        pixels = min(pixels, self._most)
        with self._queue, self._released:
            self._released.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._released:
                self._free += pixels
                self._released.notify()
