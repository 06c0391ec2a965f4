"""A message that the platform delivered as several: an album, or a paste that it split. Each can be edited alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from remembot.db.pool import Connection, fetch_rows
from remembot.db.steps import Step
from remembot.transcript.messages import Message

_GAP = "\n\n"


@dataclass(frozen=True)
class Parts:
    words: Mapping[str, str]
    running_on: Collection[str] = ()
    """Both are as in `Text`."""

    @property
    def text(self) -> str:
        pieces = [
            piece for id, words in self.words.items() if words for piece in (words, self._gap_after(id))
        ]
        return "".join(pieces[:-1])

    def _gap_after(self, id: str) -> str:
        return "" if id in self.running_on else _GAP


def adding_parts(message: Step, parts: Parts) -> Step:
    return Step(
        f"""parts as (
            insert into album_parts select m.id, position, platform_id, length, platform_id = any(%(running_on)s::text[])
            from {message.gives} m, unnest(%(ids)s::text[], %(lengths)s::integer[]) with ordinality part (platform_id, length, position)
        ), parts_seen as (
            insert into platform_ids select chat_id, unnest(%(ids)s::text[]), id from {message.gives} on conflict do nothing
        )""",
        {
            "ids": list(parts.words),
            "lengths": [len(words) for words in parts.words.values()],
            "running_on": list(parts.running_on),
        },
    )


async def parts_of(conn: Connection, message: Message) -> Parts | None:
    query = "select platform_id, length, runs_on from album_parts where message_id = %s order by position"
    rows, words, start = await fetch_rows(conn, query, [message.id]), {}, 0
    for platform_id, length, runs_on in rows:
        words[platform_id] = message.text[start : start + length]
        start += length and length + len(_GAP) * (not runs_on)
    return Parts(words, [id for id, _, runs_on in rows if runs_on]) if rows else None


async def set_parts(conn: Connection, message_id: int, parts: Parts) -> None:
    await conn.cursor().executemany(
        "update album_parts set length = %s where message_id = %s and platform_id = %s",
        [(len(words), message_id, platform_id) for platform_id, words in parts.words.items()],
    )
