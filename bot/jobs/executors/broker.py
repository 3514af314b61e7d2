"""What a server and its workers share through Redis or Valkey: queues, files and heartbeats.

SQLite stays the record of jobs. All that is here may be lost, and is then sent again.
"""

import asyncio
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field
from redis.asyncio import Redis
from redis.exceptions import RedisError as RedisError
from taskiq_redis import RedisStreamBroker

from bot.config.settings import Settings
from bot.jobs.executors.requests import ScanRequest
from inference import outputs
from inference.files import replacing
from inference.media import voice
from inference.result import Kind

TASK = "paddyscan.scan"
ENDINGS = (*outputs.ENDINGS, voice.ENDING)
"""Of the files that a request may write."""
ALIVE_SECONDS = 6
"""A worker with no heartbeat for this long counts as dead."""
KEPT_SECONDS = 3600
"""Keys that nobody deletes expire after this."""
_CHUNK = 2**22
_SOCKETS: dict[str, Any] = {"socket_timeout": 30, "socket_connect_timeout": 5}
Name = Annotated[str, Field(pattern=r"^[0-9a-f]+$")]


class Ticket(BaseModel, frozen=True):
    """A request in the queue. Its id names the keys that hold its files and its reply."""

    id: Name
    request: ScanRequest
    photo_model: Name
    clip_model: Name

    def key(self, part: str) -> str:
        return f"paddyscan:{self.id}:{part}"

    @property
    def file_keys(self) -> list[str]:
        return [self.key(part) for part in ("input", *ENDINGS)]


class FileLost(RedisError):
    """A file that should be in the broker is not, as after its restart."""


def model_key(version: str) -> str:
    return f"paddyscan:model:{version}"


def workers_key(kind: Kind) -> str:
    return f"paddyscan:{kind}:workers"


class Broker:
    def __init__(self, settings: Settings, kind: Kind) -> None:
        assert settings.broker
        url = settings.broker.get_secret_value()
        self.redis = Redis.from_url(url, max_connections=1000, **_SOCKETS)
        self.queue = RedisStreamBroker(
            url,
            f"paddyscan:{kind}:queue",
            consumer_id="0",
            xread_count=1,
            xread_block=1000,
            maxlen=5000,
            unacknowledged_lock_timeout=10,
            **_SOCKETS,
        )

    async def put(self, key: str, path: Path, replace: bool = True) -> None:
        """In chunks, so that a large clip is never whole in this process's memory."""
        if not replace and await self.redis.expire(key, KEPT_SECONDS):
            return
        draft, count = f"paddyscan:draft:{secrets.token_hex(8)}", 0
        with path.open("rb") as file:
            while (chunk := await asyncio.to_thread(file.read, _CHUNK)) or not count:
                if await self.append(draft, chunk) != (count := count + 1):
                    raise FileLost(key)
        await self.redis.rename(draft, key)

    async def append(self, key: str, chunk: bytes) -> int:
        """Returns how many chunks the key now has."""
        pipeline = self.redis.pipeline()
        pipeline.rpush(key, chunk)
        pipeline.expire(key, KEPT_SECONDS)
        return int((await pipeline.execute())[0])

    async def get(self, key: str, path: Path) -> None:
        with replacing(path) as draft, draft.open("wb") as file:
            for number in range(max(1, await self.redis.llen(key))):
                if not isinstance(chunk := await self.redis.lindex(key, number), bytes):
                    raise FileLost(key)
                file.write(chunk)

    async def drop(self, keys: Iterable[str]) -> None:
        await self.redis.unlink(*keys)

    async def close(self) -> None:
        await self.queue.shutdown()
        await self.redis.aclose()
