"""Discord's own settings, and the gateway connections that they give this process."""

import re
from dataclasses import dataclass

from pydantic import Field

from remembot.base.errors import SetupError
from remembot.base.settings import HttpUrl, Settings, Token, WebSocketUrl


class DiscordSettings(Settings):
    discord_token: Token | None = Field(None, validation_alias="DISCORD_BOT_TOKEN")
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: WebSocketUrl | None = None
    discord_shards: int = Field(1, ge=1, le=4096)
    discord_shard_ids: str | None = None


@dataclass(frozen=True)
class Shard:
    id: int = 0
    count: int = 1

    @property
    def name(self) -> str:
        return "discord" if self.count == 1 else f"discord shard {self.id}"

    def hears(self, guild_id: int | None) -> bool:
        """Direct messages go to shard 0."""
        return ((guild_id or 0) >> 22) % self.count == self.id


def chosen_shards(count: int, ids: str | None) -> list[Shard]:
    chosen: set[int] = set()
    for entry in re.split("[,，]", ids or f"0-{count - 1}"):
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", entry)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < count:
            raise SetupError(
                f"REMEMBOT_DISCORD_SHARD_IDS must list numbers or ranges from 0 to {count - 1}, "
                f"with commas between, because REMEMBOT_DISCORD_SHARDS is {count}."
            )
        chosen.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return [Shard(id, count) for id in sorted(chosen)]
