"""Takes Telegram's updates, by long polling or by webhook. None is acknowledged until stored.

The library's own polling acknowledges first, so the loop here is ours.
"""

import asyncio
import hmac
import logging
from contextlib import suppress

import telegram
from aiohttp import web
from telegram import Bot, ChatMember, Update
from telegram.error import BadRequest, Conflict, TelegramError
from tenacity import retry, stop_after_attempt, wait_fixed

from bot.channels.telegram.addresses import reference_to
from bot.channels.telegram.retrying import is_passing, persistently
from bot.channels.telegram.updates import incoming_from, is_anonymous_request
from bot.chat.context import TELEGRAM
from bot.chat.messages import Incoming, Message
from bot.content.language import _, speaking, supported
from bot.jobs.service import Service, Tasks, until_stored
from inference.errors import InputError
from storage import farmers, outbox, state
from storage.outbox import Envelope

log = logging.getLogger(__name__)
POLL_SECONDS = 25
_UPDATES = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.MY_CHAT_MEMBER)
_OUR_WEBHOOK = "webhook"


class Inbox:
    def __init__(self, service: Service, bot: Bot, courtesies: Tasks) -> None:
        self._service, self._bot, self._courtesies = service, bot, courtesies
        # It follows from the token, so that Telegram's retries still pass after a restart.
        self._secret = hmac.new(bot.token.encode(), b"webhook", "sha256").hexdigest()
        self._open = asyncio.Event()
        self._anonymous_album: str | None = None

    async def run(self) -> None:
        """Call it once the bot knows its own name."""
        self._open.set()
        store, url = self._service.store, self._service.settings.webhook_url
        if url:
            await until_stored(lambda: store.write(state.put, _OUR_WEBHOOK, True))
            await self._set_webhook(str(url))
            return
        if await store.read(state.get, _OUR_WEBHOOK):
            await persistently()(self._bot.delete_webhook)
            await until_stored(lambda: store.write(state.put, _OUR_WEBHOOK, False))
        offset = None
        while True:
            for update in await self._next_updates(offset):
                await self._take(update)
                # The next poll acknowledges it, and only now is it safe on disk.
                offset = update.update_id + 1

    async def receive(self, request: web.Request) -> web.Response:
        offered = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(offered.encode(errors="replace"), self._secret.encode()):
            raise web.HTTPForbidden
        try:
            update = Update.de_json(await request.json(), self._bot)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise web.HTTPBadRequest from None
        await self._open.wait()
        await self._take(update)
        return web.Response()

    async def _set_webhook(self, url: str) -> None:
        try:
            await persistently()(
                self._bot.set_webhook, url, allowed_updates=_UPDATES, secret_token=self._secret
            )
        except BadRequest as error:
            raise InputError(f"Telegram refuses PADDYSCAN_WEBHOOK_URL: {error.message}") from None

    async def _next_updates(self, offset: int | None) -> tuple[Update, ...]:
        # A Conflict means another poller or a webhook. It is logged, and theirs is left alone.
        retrying = persistently(lambda error: is_passing(error) or isinstance(error, Conflict))
        updates: tuple[Update, ...] = await retrying(
            self._bot.get_updates, offset, timeout=POLL_SECONDS, allowed_updates=_UPDATES
        )
        self._service.meters.heard_from_telegram.set_to_current_time()
        return updates

    async def _take(self, update: Update) -> None:
        store = self._service.store
        self._service.meters.heard_from_telegram.set_to_current_time()
        if change := update.my_chat_member:
            reachable = change.new_chat_member.status != ChatMember.BANNED
            chat = str(change.chat.id)
            await until_stored(
                lambda: store.write(farmers.set_reachable, TELEGRAM, chat, reachable)
            )
        elif update.message and update.message.migrate_to_chat_id:
            ids = str(update.message.chat_id), str(update.message.migrate_to_chat_id)
            await until_stored(lambda: store.write(outbox.move_chat, *ids))
        elif update.message and is_anonymous_request(update.message, self._bot.username):
            await self._turn_away_anonymous(update.message)
        elif incoming := incoming_from(update, self._bot.username):
            try:
                toast = await self._handle(incoming, update.update_id)
            except Exception:  # One update that always fails must not block all the others.
                log.exception("Update %s failed.", update.update_id)
                toast = await self._apologise(incoming)
            if update.callback_query:
                self._courtesies.start(self._acknowledge(update.callback_query.id, toast))

    @retry(stop=stop_after_attempt(3), wait=wait_fixed(0.2), reraise=True)
    async def _handle(self, incoming: Incoming, update_id: int) -> str | None:
        return (await until_stored(lambda: self._service.handle(incoming, update_id))).toast

    async def _apologise(self, incoming: Incoming) -> str:
        with speaking(supported(incoming.language) or "en"):
            apology = _("Something went wrong on my side. Please try again later.")
        await self._reply(incoming.chat, incoming.message_id, apology)
        return apology

    async def _turn_away_anonymous(self, message: telegram.Message) -> None:
        if message.media_group_id and message.media_group_id == self._anonymous_album:
            return
        self._anonymous_album = message.media_group_id
        text = _("I cannot tell who sent this. Send it in your own name, or in a private chat.")
        await self._reply(str(message.chat_id), reference_to(message), text)

    async def _reply(self, chat: str, reply_to: str | None, text: str) -> None:
        envelope, message = Envelope(TELEGRAM, chat, reply_to=reply_to), Message(text=text)
        await until_stored(lambda: self._service.transact(lambda x: x.post(envelope, message)))

    async def _acknowledge(self, query_id: str, toast: str | None) -> None:
        with suppress(TelegramError):  # A tap that waited out an outage is too old to answer.
            await self._bot.answer_callback_query(query_id, toast)
