"""Logging in, and joining the two halves."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from remembot.base.contract import Intake, Peers
from remembot.base.errors import SetupError
from remembot.base.health import Pulse
from remembot_adapters.telegram.client import Bot, open_bot
from remembot_adapters.telegram.pacer import Pacer
from remembot_adapters.telegram.poller import STUCK_SECONDS, poll
from remembot_adapters.telegram.receiver import Receiver
from remembot_adapters.telegram.sender import TelegramSender
from remembot_adapters.telegram.settings import TelegramSettings
from remembot_adapters.telegram.webhook import PATH, Inbox, Webhook

log = logging.getLogger(__name__)


class TelegramAdapter:
    lane = "telegram"

    def __init__(self, bot: Bot, pacer: Pacer, webhook: Webhook | None) -> None:
        self._bot = bot
        self._pacer = pacer
        self._webhook = webhook
        self._peers: Peers | None = None
        self._pulse = Pulse()
        self.pulses = {self.lane: self._pulse}
        self.sender = TelegramSender(bot, pacer)
        self.routes = [web.post(PATH, webhook.handle)] if webhook else []

    def join(self, peers: Peers) -> None:
        self._peers = peers
        self._pacer.share(peers)

    async def listen(self, intake: Intake) -> None:
        log.info("Listening on Telegram as @%s.", self._bot.username)
        if not self._bot.can_read_all_group_messages:
            log.info(
                "Telegram's privacy mode is on, so in groups the bot may miss @mentions. "
                "Make it an admin there, or turn the mode off with @BotFather's /setprivacy."
            )
        account = await self._peers.number_of(str(self._bot.id)) if self._peers else 0
        async with Receiver(self._bot, self.sender, intake, account) as receiver:
            if self._peers is None:
                await poll(self._bot, receiver, self._pulse)
            elif self._webhook:
                await self._webhook.run(Inbox(receiver, intake, self._peers), self._pulse)
            else:
                await self._poll_when_elected(receiver, intake, self._peers)

    async def _poll_when_elected(self, receiver: Receiver, intake: Intake, peers: Peers) -> None:
        async def work() -> None:
            log.info("This process polls Telegram.")
            await Inbox(receiver, intake, peers).release_albums(0)  # Left from a time with a webhook.
            await poll(self._bot, receiver, self._pulse)

        await peers.lead("poller", work, lambda: self._pulse.beat("standing by", STUCK_SECONDS))


@asynccontextmanager
async def connect(settings: TelegramSettings) -> AsyncIterator[TelegramAdapter]:
    if settings.telegram_token is None:
        raise SetupError("TELEGRAM_BOT_TOKEN is not set. Get a token from @BotFather and put it in .env.")
    async with open_bot(settings.telegram_token.get_secret_value(), settings.telegram_api_url) as bot:
        webhook = Webhook(bot, settings.telegram_webhook_url) if settings.telegram_webhook_url else None
        yield TelegramAdapter(bot, Pacer(enabled=settings.rate_limits), webhook)
