"""Telegram's own settings."""

from pydantic import Field

from remembot.base.settings import HttpUrl, Settings, Token


class TelegramSettings(Settings):
    telegram_token: Token | None = Field(None, validation_alias="TELEGRAM_BOT_TOKEN")
    telegram_api_url: HttpUrl = "https://api.telegram.org"
    telegram_webhook_url: HttpUrl | None = None
