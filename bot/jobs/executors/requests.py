"""What an executor is asked to do, and what comes back. Both can cross a network as JSON."""

from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from inference.errors import MediaError
from inference.result import ScanResult


class ScanRequest(BaseModel, frozen=True):
    task: Literal["scan", "boxes", "voice"]
    words: dict[str, str] = {}
    """What is written on pictures, in the farmer's language."""
    labels: tuple[str, ...] = ()
    """For `boxes`: the labels to mark."""


class ScanOutcome(BaseModel, frozen=True):
    result: ScanResult | None = None
    marks: int = 0
    """For `boxes`: how many were drawn."""
    seconds: float = 0
    """For `voice`: the length of the note."""
    refusal: tuple[str, dict[str, int | str]] | None = None
    """A MediaError's sentence and values."""
    fault: Literal["disk_full", "bug"] | None = None

    @classmethod
    def refused(cls, error: MediaError) -> "ScanOutcome":
        return cls(refusal=(error.sentence, error.values))


class Executor(Protocol):
    """Runs requests outside the server's process, and writes their files to `stem`."""

    @property
    def ready(self) -> bool: ...

    async def start(self) -> None: ...

    async def run(
        self, job_id: int, farmer_id: int, request: ScanRequest, path: Path, stem: Path
    ) -> ScanOutcome: ...

    def progress(self, job_id: int) -> float | None:
        """None unless the job is being worked on."""

    async def stop(self) -> None: ...
