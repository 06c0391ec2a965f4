"""The webhook. Telegram gets its 200 only once the update is stored, and sends it again otherwise."""

import asyncio
import hmac
import json
import logging
import time
from collections import defaultdict
from http import HTTPStatus
from typing import Any
from weakref import WeakValueDictionary

from aiohttp import web
from pydantic import TypeAdapter
from telegram.error import BadRequest, InvalidToken, RetryAfter, TelegramError
from yarl import URL

from remembot.base.contract import Incoming, Intake, Peers
from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot_adapters.telegram import albums, pastes
from remembot_adapters.telegram.client import REJECTED_TOKEN, Bot, back_off, seconds_to_wait
from remembot_adapters.telegram.receiver import Receiver
from remembot_adapters.telegram.updates import KINDS

log = logging.getLogger(__name__)

PATH = "/telegram"
_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
_CONNECTIONS = 100
_STORE_SECONDS = 20
_SWEEP_SECONDS = 0.5
_CHECK_SECONDS = 60
_STUCK_SECONDS = 90
_INCOMING = TypeAdapter(Incoming)


class Inbox:
    """Telegram sends a chat's next update only after the last one's 200, and to any process.

    So an album's files and a paste's pieces wait in the database, masked, until something else comes in that chat or it falls quiet.
    """

    def __init__(self, receiver: Receiver, intake: Intake, peers: Peers) -> None:
        self._intake = intake
        self._receiver = receiver
        self._peers = peers
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def store(self, update: albums.Raw) -> None:
        chat = str(albums.chat_of(update))
        async with self._lock(chat):
            held, text = await self._held(chat), pastes.piece_of(update)
            whole = _paste_of(text, update["update_id"], held) if text else albums.album_of(update)
            event = self._receiver.read(update) if whole else None
            if isinstance(event, Incoming) and (member := await self._intake.screen(event)):
                piece = {"update_id": update["update_id"], "album": whole, "paste": text}
                piece |= _INCOMING.dump_python(member, mode="json")
                await self._peers.keep_piece(chat, update["update_id"], member.author.key, json.dumps(piece))
                if text and not text.may_go_on:
                    await self._release(chat, await self._held(chat))
            else:
                await self._release(chat, held)
                await self._receiver.take([[update]])

    async def release_albums(self, quiet_seconds: float) -> None:
        for chat in await self._peers.chats_with_pieces(quiet_seconds):
            async with self._lock(chat):
                await self._release(chat, await self._held(chat))

    async def _held(self, chat: str) -> list[albums.Raw]:
        return [json.loads(piece) for piece in await self._peers.pieces(chat)]

    async def _release(self, chat: str, pieces: list[albums.Raw]) -> None:
        # One stored by an earlier release is the update itself.
        await self._receiver.take(albums.grouped([piece for piece in pieces if "message" in piece]))
        members = defaultdict(list)
        for piece in pieces:
            if "album" in piece:
                members[piece["album"]].append(_INCOMING.validate_python(piece))
        for album in members.values():
            await self._receiver.take_event(albums.merge(album))
        if pieces:
            await self._peers.drop_pieces(chat, [piece["update_id"] for piece in pieces])

    def _lock(self, chat: str) -> asyncio.Lock:
        return self._locks.setdefault(chat, asyncio.Lock())


def _paste_of(text: pastes.Piece, update_id: int, held: list[albums.Raw]) -> object:
    """Stands where an album's id does. None for a text that is whole by itself."""
    if held and (before := held[-1].get("paste")) and pastes.Piece(*before).goes_on_in(text):
        return held[-1]["album"]
    return f"paste {update_id}" if text.may_go_on else None


class Webhook:
    def __init__(self, bot: Bot, public_url: str) -> None:
        self._bot = bot
        self._url = public_url + PATH if URL(public_url).path == "/" else public_url
        # From the token, so that every process has the same one without being told.
        self._secret = hmac.new(bot.token.encode(), b"remembot webhook", "sha256").hexdigest()
        self._inbox: Inbox | None = None
        self._state = "receiving by webhook"

    async def handle(self, request: web.Request) -> web.Response:
        given = request.headers.get(_SECRET_HEADER, "")
        if not (given.isascii() and hmac.compare_digest(given, self._secret)):
            return web.Response(status=HTTPStatus.FORBIDDEN)
        if not (update := _parse(await request.read())):
            return web.Response(status=HTTPStatus.BAD_REQUEST)
        if self._inbox is None:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                await self._inbox.store(update)
        except TimeoutError:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        return web.Response()

    async def run(self, inbox: Inbox, pulse: Pulse) -> None:
        """The webhook stays set afterwards: other processes use it, and Telegram keeps what it cannot deliver."""
        self._inbox, watching = inbox, None
        try:
            await self._register()
            watching = asyncio.create_task(self._watch())
            while not watching.done():
                pulse.beat(self._state, _STUCK_SECONDS)
                await inbox.release_albums(albums.QUIET_SECONDS)
                await asyncio.wait([watching], timeout=_SWEEP_SECONDS)
            watching.result()
        finally:
            self._inbox = None
            if watching:
                watching.cancel()

    async def _register(self) -> None:
        for delay in back_off():
            try:
                await self._bot.set_webhook(
                    self._url, max_connections=_CONNECTIONS, allowed_updates=KINDS, secret_token=self._secret
                )
                return
            except InvalidToken:
                raise SetupError(REJECTED_TOKEN) from None
            except BadRequest as error:
                raise SetupError(
                    f"Telegram refused REMEMBOT_TELEGRAM_WEBHOOK_URL ({error.message}). "
                    "Give a public https address on port 443, 80, 88 or 8443, or unset it to poll."
                ) from None
            except TelegramError as error:
                log.warning("Cannot set the Telegram webhook (%s). Trying again.", error.message)
                await asyncio.sleep(seconds_to_wait(error) if isinstance(error, RetryAfter) else delay)

    async def _watch(self) -> None:
        """A failing delivery is told, but is not ill health: out of the load balancer, it could never recover."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            try:
                info = await self._bot.get_webhook_info()
            except InvalidToken:
                raise SetupError(REJECTED_TOKEN) from None
            except TelegramError:
                continue
            failed_at = info.last_error_date.timestamp() if info.last_error_date else 0
            self._state = "receiving by webhook"
            if info.url != self._url:
                log.warning("Another program changed this Telegram bot's webhook. Setting it again.")
                await self._register()
            elif info.pending_update_count and time.time() - failed_at < 3 * _CHECK_SECONDS:
                self._state = f"Telegram cannot deliver {info.pending_update_count} updates to the webhook"
                log.warning("%s (%s).", self._state, info.last_error_message)


def _parse(body: bytes) -> albums.Raw | None:
    try:
        update: dict[str, Any] = json.loads(body)
        albums.chat_of(update), albums.album_of(update)
        return update if type(update["update_id"]) is int and 0 <= update["update_id"] < 1 << 63 else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
