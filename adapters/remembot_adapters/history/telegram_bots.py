"""Telegram's export does not mark bots, so they are told by what only a bot can do."""

import asyncio
from contextlib import suppress
from typing import Any

from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import Malformed, number, record, string
from remembot_adapters.history.telegram_export import messages, sender_of

_GROUPS = {"private_group", "private_supergroup", "public_supergroup"}


class TelegramBots:
    """Give it every file first: a bot may speak long before it gives itself away."""

    def __init__(self) -> None:
        self._bots: dict[int, str] = {}
        self._people: set[int] = set()

    @property
    def found(self) -> dict[str, str]:
        """Their names, by key."""
        return {f"telegram:{id}": name for id, name in self._bots.items() if id not in self._people}

    async def look_through(self, document: Document) -> None:
        for count, (header, value, _) in enumerate(messages(document)):
            if count % 1000 == 0:
                await asyncio.sleep(0)  # lets Ctrl-C in
            with suppress(Malformed):  # the reader reports it
                self._note(header, record(value, "a message"))

    def _note(self, header: dict[str, Any], fields: dict[str, Any]) -> None:
        kind, sender = string(header, "type"), sender_of(fields)
        if sender < 0 or fields.get("type") != "message":
            return
        forwarded = "forwarded_from" in fields
        # A person's message has buttons if it is forwarded or sent through a bot, which is not named once deleted.
        by_a_person = kind == "personal_chat" or (fields.get("via_bot") and not forwarded)
        with_buttons = kind in _GROUPS and fields.get("inline_bot_buttons") and not forwarded
        if by_a_person or (kind == "bot_chat" and sender != number(header, "id")):
            self._people.add(sender)
        elif with_buttons or kind == "bot_chat":
            self._bots[sender] = string(fields, "from", "Deleted Account")
