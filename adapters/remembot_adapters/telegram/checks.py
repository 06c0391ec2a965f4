"""What setup and doctor ask Telegram. Only getMe, which a running bot does not notice."""

from dataclasses import dataclass

from remembot.settings import Settings

from .client import open_bot

PRIVACY_MODE = (
    "Privacy mode is on, so in groups the bot may miss @mentions. "
    "Make it an admin of each group, or send /setprivacy to @BotFather, choose Disable, "
    "and add it to each group again."
)


@dataclass(frozen=True)
class Identity:
    username: str
    hears_groups: bool

    def start_link(self, argument: str) -> str:
        """Opens a private chat whose Start button sends `/start ARGUMENT`."""
        return f"https://t.me/{self.username}?start={argument}"


async def look_up(settings: Settings) -> Identity:
    assert settings.telegram_token
    async with open_bot(settings.telegram_token.get_secret_value(), settings.telegram_api_url) as bot:
        return Identity(bot.username, bool(bot.can_read_all_group_messages))
