"""What the receiving half leaves for the sending half."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class ReplyRoute:
    reply_to: str = ""
    """The id of the message to quote."""
    token: str = field(default="", repr=False)
    """An interaction's token. Discord honours it for 15 minutes."""
    pressed: str = ""
    """The id of the message whose button was pressed."""
    ephemeral: bool = False
    language: str = ""
    new_post: bool = False
    """The chat is a forum, where a message has to open a post."""
    tag: str = ""
    """For that post, in a forum that demands one."""
    thread_in: str = ""
    """The chat is a thread that has yet to be started, from the message of its id in this channel."""

    def pack(self) -> dict[str, str]:
        return {name: str(value) for name, value in vars(self).items() if value}

    @classmethod
    def unpack(cls, route: Mapping[str, str]) -> Self:
        return cls(
            route.get("reply_to", ""),
            route.get("token", ""),
            route.get("pressed", ""),
            "ephemeral" in route,
            route.get("language", ""),
            "new_post" in route,
            route.get("tag", ""),
            route.get("thread_in", ""),
        )
