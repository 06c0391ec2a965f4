"""What setup and doctor ask Telegram. Only getMe, which a running bot does not notice."""

from remembot_adapters.shared.findings import Finding
from remembot_adapters.shared.platform import Account
from remembot_adapters.telegram.client import open_bot
from remembot_adapters.telegram.settings import TelegramSettings

PRIVACY_MODE = (
    "Privacy mode is on, so in groups the bot may miss @mentions. "
    "Make it an admin of each group, or send /setprivacy to @BotFather, choose Disable, "
    "and add it to each group again."
)


async def look_up(settings: TelegramSettings) -> Account:
    assert settings.telegram_token
    async with open_bot(settings.telegram_token.get_secret_value(), settings.telegram_api_url) as bot:
        privacy = Finding.of("Telegram privacy", PRIVACY_MODE, "warning")
        if bot.can_read_all_group_messages:
            privacy = Finding("Telegram privacy", "ok", "Privacy mode is off, so mentions in groups arrive.")
        return Account(
            Finding("Telegram token", "ok", f"This token belongs to @{bot.username}."),
            [privacy],
            claiming=f"On Telegram, open this link and press Start:\nhttps://t.me/{bot.username}?start={{code}}",
        )
