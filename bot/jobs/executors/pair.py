"""Photos and clips each have an executor, so that a photo never waits for a clip."""

import asyncio
import errno
from dataclasses import dataclass
from pathlib import Path

from bot.config.settings import Settings
from bot.jobs.executors.local import LocalExecutor
from bot.jobs.executors.requests import Executor, ScanOutcome, ScanRequest
from bot.jobs.executors.routing import likely_kind
from inference.errors import MediaError
from inference.media.drawing import Words
from inference.result import KINDS, ClipResult, PhotoResult


@dataclass(frozen=True)
class Executors:
    photos: Executor
    clips: Executor

    @classmethod
    def of(cls, settings: Settings) -> "Executors":
        if settings.broker is None:
            return cls(*(LocalExecutor(settings, kind) for kind in KINDS))
        from bot.jobs.executors.remote import RemoteExecutor  # Taskiq is an optional extra.

        return cls(*(RemoteExecutor(settings, kind) for kind in KINDS))

    @property
    def ready(self) -> bool:
        return self.photos.ready and self.clips.ready

    async def start(self) -> None:
        await asyncio.gather(self.photos.start(), self.clips.start())

    async def scan(
        self, job_id: int, farmer_id: int, path: Path, stem: Path, words: Words
    ) -> PhotoResult | ClipResult:
        kind = await asyncio.to_thread(likely_kind, path)
        executor = self.photos if kind == "photo" else self.clips
        request = ScanRequest(task="scan", words=dict(words))
        result = _checked(await executor.run(job_id, farmer_id, request, path, stem)).result
        assert result
        return result

    async def draw_boxes(
        self, job_id: int, farmer_id: int, path: Path, stem: Path, labels: list[str], words: Words
    ) -> int:
        request = ScanRequest(task="boxes", words=dict(words), labels=tuple(labels))
        return _checked(await self.photos.run(job_id, farmer_id, request, path, stem)).marks

    async def convert_voice(self, job_id: int, farmer_id: int, path: Path, stem: Path) -> float:
        """Returns the note's length. It needs no model, but it does need a decoder."""
        request = ScanRequest(task="voice")
        return _checked(await self.photos.run(job_id, farmer_id, request, path, stem)).seconds

    async def stop(self) -> None:
        await asyncio.gather(self.photos.stop(), self.clips.stop())


def _checked(outcome: ScanOutcome) -> ScanOutcome:
    if outcome.refusal:
        raise MediaError(outcome.refusal[0], **outcome.refusal[1])
    if outcome.fault == "disk_full":
        raise OSError(errno.ENOSPC, "No space left for the scan's files")
    if outcome.fault:
        raise RuntimeError("The scan failed. The scanner's log says why.")
    return outcome
