"""Shows a Telegram user that their file is being worked on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from telegram import Bot, Message
from telegram.constants import ChatAction
from telegram.error import TelegramError

from bot.channels.telegram.addresses import address, is_group, topic_of
from bot.content.language import _
from bot.jobs.worker import Progress
from storage.jobs import Job

QUICK_SECONDS = 0.7
"""Most photos are answered before this, and need no sign of life."""
ACTION_SECONDS = 4
MOST_CHATS = 20
"""Signs of life count against Telegram's 30 calls a second, and must not crowd answers out."""


class ProgressDisplay:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._busy_chats: set[str] = set()

    @asynccontextmanager
    async def showing(self, job: Job, progress: Progress) -> AsyncIterator[None]:
        task = asyncio.create_task(self._show(job, progress))
        try:
            yield
        finally:
            task.cancel()

    async def _show(self, job: Job, progress: Progress) -> None:
        await asyncio.sleep(QUICK_SECONDS)
        # One display serves a whole album.
        while job.chat in self._busy_chats or len(self._busy_chats) >= MOST_CHATS:
            await asyncio.sleep(1)
        self._busy_chats.add(job.chat)
        note: Message | None = None
        try:
            while True:
                with suppress(TelegramError):
                    action = ChatAction.TYPING if progress() is None else ChatAction.UPLOAD_VIDEO
                    await self._bot.send_chat_action(int(job.chat), action, topic_of(job.reply_to))
                await asyncio.sleep(ACTION_SECONDS)
                # A group takes 20 messages or edits a minute, which the answers need.
                if not is_group(job.chat) and (share := progress()) is not None:
                    with suppress(TelegramError):
                        note = await self._written(job, note, share)
        finally:
            self._busy_chats.discard(job.chat)
            if note:
                with suppress(TelegramError):
                    await self._bot.delete_message(note.chat_id, note.message_id)

    async def _written(self, job: Job, note: Message | None, share: float) -> Message:
        text = f"⏳ {_('Looking at it…')} {share:.0%}"
        if note:
            await self._bot.edit_message_text(text, note.chat_id, note.message_id)
            return note
        where = address(job.chat, job.reply_to)
        return await self._bot.send_message(text=text, disable_notification=True, **where)
