"""Where a reply goes: what the receiving half tells the sending half, through a chat key and a route."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

_BASIC_GROUP_PREFIX = "g"
_ROUTED = ("reply_to", "pressed", "basic_group", "account")


def chat_key(chat_id: int, topic: int | None = None) -> str:
    return f"telegram:{chat_id}" if topic is None else f"telegram:{chat_id}:{topic}"


@dataclass(frozen=True)
class Address:
    chat_id: int
    topic: int | None = None
    reply_to: int | None = None
    pressed: int | None = None
    basic_group: int | None = None
    """The chat's id, if it is a group that may yet become a supergroup."""
    account: int = 0
    """Outside supergroups each bot account numbers messages its own way. This is `Peers.number_of` ours."""

    @classmethod
    def read(cls, chat: str, route: Mapping[str, str]) -> Self:
        chat_id, *topic = map(int, chat.split(":")[1:])
        numbers = {name: int(route[name]) for name in _ROUTED if name in route}
        if numbers.get("basic_group", chat_id) != chat_id:
            return cls(chat_id)  # Upgraded since: the route's messages stayed behind.
        return cls(chat_id, topic[0] if topic else None, **numbers)

    @property
    def route(self) -> dict[str, str]:
        return {name: str(value) for name in _ROUTED if (value := getattr(self, name))}

    def message_id(self, number: int) -> str:
        """A supergroup numbers its messages afresh, so those from before an upgrade need other ids."""
        return f"{_BASIC_GROUP_PREFIX if self.basic_group else ''}{f'{self.account}/' if self.account else ''}{number}"

    def message_number(self, message_id: str) -> int | None:
        """None for a message from before an upgrade."""
        number = int(message_id.removeprefix(_BASIC_GROUP_PREFIX).rpartition("/")[2])
        return number if self.message_id(number) == message_id else None
