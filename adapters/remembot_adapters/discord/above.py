"""What came just before a message, in ids only, so that most turns need no look at the history."""

from collections import OrderedDict
from datetime import timedelta

import discord
from discord.utils import snowflake_time

_MOST_MESSAGES = 5
_OLDEST = timedelta(minutes=15)
_MOST_REMEMBERED = 20_000


class Above:
    def __init__(self) -> None:
        self._said: OrderedDict[tuple[int, int], list[int]] = OrderedDict()
        self._speakers: OrderedDict[int, int] = OrderedDict()

    def speaker_before(self, message: discord.Message) -> int | None:
        """Call it for every message, in order."""
        before = self._speakers.pop(message.channel.id, None)
        self._speakers[message.channel.id] = message.author.id
        if len(self._speakers) > _MOST_REMEMBERED:
            self._speakers.popitem(last=False)
        return before

    def note(self, channel_id: int, author_id: int, id: int) -> None:
        """For a message that does not address the bot."""
        earlier = self._said.pop((channel_id, author_id), [])
        self._said[channel_id, author_id] = [*earlier, id][-_MOST_MESSAGES:]
        if len(self._said) > _MOST_REMEMBERED:
            self._said.popitem(last=False)

    def take(self, channel_id: int, author_id: int, question_id: int) -> list[str]:
        """Each is given once."""
        since = snowflake_time(question_id) - _OLDEST
        return [str(id) for id in self._said.pop((channel_id, author_id), []) if snowflake_time(id) >= since]
