"""The Telegram adapter. docs/running/platforms.md describes it for operators."""

from remembot.base.keys import NUMBER, IdPatterns
from remembot_adapters.shared.platform import Platform, Service, lazily
from remembot_adapters.telegram.settings import TelegramSettings

PLATFORM = Platform(
    "telegram",
    IdPatterns(person=NUMBER, place=f"-?{NUMBER}(:{NUMBER})?"),
    Service(
        TelegramSettings,
        connect=lazily(f"{__name__}.adapter:connect"),
        look_up=lazily(f"{__name__}.checks:look_up"),
        directions="Open https://t.me/BotFather, send /newbot and choose a name.\n"
        "BotFather answers with a token that looks like 123456:ABC-def...",
    ),
)
