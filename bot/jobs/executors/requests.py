"""What an executor is asked to do, and what comes back. Both can cross a network as JSON."""

from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from inference.result import ScanResult


class ScanRequest(BaseModel, frozen=True):
    task: Literal["photo", "clip", "boxes"]
    """`photo` gives no result if the file turns out to be a clip."""
    words: dict[str, str]
    labels: tuple[str, ...] = ()
    """For `boxes`: the labels to mark."""


class Outcome(BaseModel, frozen=True):
    result: ScanResult | None = None
    marks: int = 0
    refusal: tuple[str, dict[str, int | str]] | None = None
    """A MediaError's sentence and values."""
    fault: Literal["disk_full", "bug"] | None = None


class Executor(Protocol):
    """Does requests of one kind. It writes their files to `stem`, with the endings of `outputs`."""

    @property
    def ready(self) -> bool: ...

    async def start(self) -> None: ...

    async def run(
        self, job_id: int, farmer_id: int, request: ScanRequest, path: Path, stem: Path
    ) -> Outcome: ...

    def progress(self, job_id: int) -> float | None:
        """None unless the job is being worked on."""

    async def stop(self) -> None: ...
