"""An album arrives as one update per file, with no end marker. It is whole once no more come."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from remembot.contract import Command, Incoming, Text

QUIET_SECONDS = 1.0
_MOST_MEMBERS = 10

Raw = dict[str, Any]


class Backlog:
    """The updates that Telegram still holds. Those of a growing album stay there, so a crash loses none."""

    def __init__(self) -> None:
        self.offset: int | None = None
        self.waiting = False
        self._released: set[int] = set()
        self._first_seen: dict[int, float] = {}

    def release(self, updates: Sequence[Raw], asked: float, answered: float) -> list[list[Raw]]:
        """What to store now, an album as one group. `offset` is good once all of that is stored."""
        ids = [update["update_id"] for update in updates]
        self._first_seen = {id: self._first_seen.get(id, answered) for id in ids}
        self._released &= set(ids)
        groups = grouped([update for update in updates if update["update_id"] not in self._released])
        ready, held_chats = [], set()
        for group in groups:
            newest = self._first_seen[group[-1]["update_id"]]
            growing = album_of(group[0]) and len(group) < _MOST_MEMBERS and asked - newest < QUIET_SECONDS
            if growing or chat_of(group[0]) in held_chats:
                held_chats.add(chat_of(group[0]))
            else:
                ready.append(group)
                self._released.update(update["update_id"] for update in group)
        self.waiting = bool(held_chats)
        # An offset is dropped once it has served: after an idle week, ids restart at random.
        self.offset = self._confirmable(updates) if updates else None
        return ready

    def _confirmable(self, updates: Sequence[Raw]) -> int:
        ids: list[int] = [update["update_id"] for update in updates]
        offset = next((id for id in ids if id not in self._released), ids[-1] + 1)
        # Half an album, delivered again after a crash, would pass for a new one.
        for group in reversed(grouped(updates)):
            if group[0]["update_id"] < offset <= group[-1]["update_id"]:
                offset = group[0]["update_id"]
        return offset


def merge(members: Sequence[Incoming]) -> Incoming:
    """Takes the id of the member with the caption, which is the one that an edit will name."""
    contents = [member.content for member in members if isinstance(member.content, Text | Command)]
    files = tuple(file for content in contents for file in content.attachments)
    for member in members:
        if isinstance(member.content, Command):
            return replace(member, content=replace(member.content, attachments=files))
    texts = [content for content in contents if isinstance(content, Text)]
    lead = next((index for index, text in enumerate(texts) if text.text), 0)
    whole = replace(
        texts[lead],
        text="\n\n".join(text.text for text in texts if text.text),
        attachments=files,
        addressed=any(text.addressed for text in texts),
    )
    return replace(members[lead], content=whole)


def grouped(updates: Sequence[Raw]) -> list[list[Raw]]:
    groups = defaultdict(list)
    for update in updates:
        groups[chat_of(update), album_of(update) or update["update_id"]].append(update)
    return list(groups.values())


def album_of(update: Raw) -> object:
    return update.get("message", {}).get("media_group_id")


def chat_of(update: Raw) -> object:
    about: Raw = next((value for value in update.values() if isinstance(value, dict)), {})
    return about.get("message", about).get("chat", {}).get("id")
