"""The Telegram adapter. docs/telegram.md describes its behaviour."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from remembot.contract import Adapter, Intake
from remembot.errors import SetupError
from remembot.settings import Settings

from .client import Bot, open_bot
from .pacing import Pacer
from .receiving import Receiver
from .sending import TelegramSender

log = logging.getLogger(__name__)


class _TelegramAdapter:
    lane = "telegram"

    def __init__(self, bot: Bot, sender: TelegramSender) -> None:
        self._bot = bot
        self.sender = sender

    async def listen(self, intake: Intake) -> None:
        log.info("Listening on Telegram as @%s.", self._bot.username)
        if not self._bot.can_read_all_group_messages:
            log.info(
                "Telegram's privacy mode is on, so in groups the bot may miss @mentions. "
                "Make it an admin there, or turn the mode off with @BotFather's /setprivacy."
            )
        await Receiver(self._bot, self.sender, intake).run()


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Adapter]:
    if settings.telegram_token is None:
        raise SetupError("TELEGRAM_BOT_TOKEN is not set. Get a token from @BotFather and put it in .env.")
    async with open_bot(settings.telegram_token.get_secret_value(), settings.telegram_api_url) as bot:
        yield _TelegramAdapter(bot, TelegramSender(bot, Pacer(enabled=settings.rate_limits)))
