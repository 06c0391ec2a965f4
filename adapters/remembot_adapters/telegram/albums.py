"""An album arrives as one update per file, with no end marker. It is whole once no more come, as a split paste is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from remembot.base.contract import Command, Incoming, Text
from remembot_adapters.telegram import pastes

QUIET_SECONDS = 1.0
_MOST_MEMBERS = 10

Raw = dict[str, Any]


class Backlog:
    """The updates that Telegram still holds. Those of a growing album stay there, so a crash loses none."""

    def __init__(self) -> None:
        self.waiting = False
        self._updates: Sequence[Raw] = ()
        self._storing: dict[int, object] = {}
        """With each one's chat."""
        self._stored: set[int] = set()
        self._first_seen: dict[int, float] = {}

    def release(self, updates: Sequence[Raw], asked: float, answered: float) -> list[list[Raw]]:
        """What to store now, an album or a paste as one group. A chat's next ones wait until those are `stored`."""
        self._updates, ids = updates, [update["update_id"] for update in updates]
        self._first_seen = {id: self._first_seen.get(id, answered) for id in ids}
        self._stored &= set(ids)
        released = self._stored | self._storing.keys()
        ready, held_chats = [], set(self._storing.values())
        for group in grouped([update for update in updates if update["update_id"] not in released]):
            newest = self._first_seen[group[-1]["update_id"]]
            growing = _may_grow(group) and asked - newest < QUIET_SECONDS
            if growing or chat_of(group[0]) in held_chats:
                held_chats.add(chat_of(group[0]))
            else:
                ready.append(group)
                self._storing |= {update["update_id"]: chat_of(update) for update in group}
        self.waiting = bool(held_chats)
        return ready

    def stored(self, groups: Sequence[Sequence[Raw]]) -> None:
        for id in (update["update_id"] for group in groups for update in group):
            del self._storing[id]
            self._stored.add(id)

    @property
    def offset(self) -> int | None:
        # An offset is dropped once it has served: after an idle week, ids restart at random.
        if not (ids := [update["update_id"] for update in self._updates]):
            return None
        offset: int = next((id for id in ids if id not in self._stored), ids[-1] + 1)
        # Half an album, delivered again after a crash, would pass for a new one.
        for group in reversed(grouped(self._updates)):
            if group[0]["update_id"] < offset <= group[-1]["update_id"]:
                offset = group[0]["update_id"]
        return offset


def by_chat(groups: Sequence[list[Raw]]) -> list[list[list[Raw]]]:
    """Lines that can be stored side by side. An upgrade makes two chat ids one chat, so its batch keeps a single order."""
    upgrade = any(field.startswith("migrate_") for group in groups for field in group[0].get("message", ()))
    lines = defaultdict(list)
    for group in groups:
        lines[None if upgrade else chat_of(group[0])].append(group)
    return list(lines.values())


def merge(members: Sequence[Incoming]) -> Incoming:
    """Takes the id of the member with the caption."""
    if len(members) == 1:
        return members[0]
    contents = [member.content for member in members if isinstance(member.content, Text | Command)]
    files = tuple(file for content in contents for file in content.attachments)
    if not contents[-1].attachments:  # only the first piece of a paste can have any, as a command's
        return pastes.merge(members)
    for member in members:
        if isinstance(member.content, Command):
            return replace(member, content=replace(member.content, attachments=files))
    texts = [content for content in contents if isinstance(content, Text)]
    lead = next((index for index, text in enumerate(texts) if text.text), 0)
    whole = replace(
        texts[lead],
        text="\n\n".join(text.text for text in texts if text.text),
        attachments=files,
        parts={id: words for text in texts for id, words in text.parts.items()},
        addressed=any(text.addressed for text in texts),
    )
    return replace(members[lead], content=whole)


def grouped(updates: Sequence[Raw]) -> list[list[Raw]]:
    groups: defaultdict[object, list[Raw]] = defaultdict(list)
    latest: dict[str, tuple[pastes.Piece, object]] = {}
    for update in updates:
        key: object = chat_of(update), album_of(update) or update["update_id"]
        if piece := pastes.piece_of(update):
            if (before := latest.get(piece.writer)) and before[0].goes_on_in(piece):
                key = before[1]
            latest[piece.writer] = piece, key
        groups[key].append(update)
    return list(groups.values())


def _may_grow(group: Sequence[Raw]) -> bool:
    piece = pastes.piece_of(group[-1])
    return piece.may_go_on if piece else bool(album_of(group[0])) and len(group) < _MOST_MEMBERS


def album_of(update: Raw) -> object:
    return update.get("message", {}).get("media_group_id")


def chat_of(update: Raw) -> object:
    about: Raw = next((value for value in update.values() if isinstance(value, dict)), {})
    return about.get("message", about).get("chat", {}).get("id")
