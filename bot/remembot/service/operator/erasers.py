"""The operator's erases: a person who has asked, as by `/forget all`, or a whole chat, group or server."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from remembot.base.keys import KeyGrammar, tidy_key
from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows, fetch_value, patiently
from remembot.erase import places
from remembot.erase import selection as select
from remembot.erase.erase import erase_person
from remembot.erase.selection import Selection
from remembot.people.asker import Asker, look_up
from remembot.people.guard import invalidate_people
from remembot.service.operator.actions import Refused
from remembot.service.operator.typed_keys import misspelling

_OUT_OF_REACH = "{} platform's and the model provider's copies, and earlier backups."


@dataclass(frozen=True)
class Footprint:
    counts: dict[str, int]
    """What goes, by what each counts, in the operator's words."""
    stays: list[str]

    @classmethod
    async def of_person(cls, conn: Connection, selection: Selection) -> Self:
        accounts, going = selection.accounts, [document.id for document in selection.documents]
        keys = await fetch_column(conn, "select key from people where id = any(%s) order by key", [accounts])
        query = "select count(*) from documents where person_id = any(%s) and id <> all(%s)"
        given = await fetch_value(conn, query, [accounts, going])
        return cls(
            {
                "Messages": len(selection.own_messages),
                "Facts": len(selection.facts),
                "Summaries": len(selection.memories) - len(selection.facts),
                "Files and private documents": len(selection.documents),
                "Reminders": len(selection.reminders),
            },
            [
                f"The {'linked accounts' if keys[1:] else 'account'} {', '.join(keys)}, emptied. Access and budget are unchanged.",
                f"Documents that they gave to a group ({given:,}), which are the group's.",
                _OUT_OF_REACH.format("Other people's words, the"),
            ],
        )

    @classmethod
    def of_place(cls, chats: Sequence[places.Contents]) -> Self:
        messages, documents = map(sum, zip(*chats, strict=True))
        return cls(
            {"Chats": len(chats), "Messages": messages, "Files and documents": documents},
            [
                "People's own facts, and the bot's place there, with its access and options.",
                _OUT_OF_REACH.format("The"),
            ],
        )


class PersonEraser:
    """Each method takes a user key, and raises Refused for one that the bot has never met."""

    def __init__(self, pool: Pool, keys: KeyGrammar) -> None:
        self._pool = pool
        self._keys = keys

    async def preview(self, key: str) -> Footprint:
        async with self._pool.connection() as conn:
            person = await self._find(conn, key)
            return await Footprint.of_person(
                conn, await select.everything(conn, person.accounts, before=2**63 - 1)
            )

    async def erase(self, key: str) -> Footprint:
        return await patiently(self._pool, partial(self._erase, key=key))

    async def _erase(self, conn: Connection, key: str) -> Footprint:
        async with conn.transaction():
            # Locked first, so that whatever they have sent is committed, and has an id below `before`.
            accounts = await invalidate_people(conn, [(await self._find(conn, key)).person_id])
            ((before, now),) = await fetch_rows(conn, "select nextval('arrivals'), clock_timestamp()")
            everything = await select.everything(conn, accounts, before=before)
            footprint = await Footprint.of_person(conn, everything)
            await erase_person(conn, everything, before=before, sent_at=now)
            return footprint

    async def _find(self, conn: Connection, key: str) -> Asker:
        if not (person := await look_up(conn, tidy_key(key), "")).person_id:
            raise await _unknown(conn, self._keys, key, "The bot has never met a person with the key")
        return person


class PlaceEraser:
    """Each method takes the key of a chat, group or server, and raises Refused for an unknown one."""

    def __init__(self, pool: Pool, keys: KeyGrammar, *, or_server: bool = True) -> None:
        self._or_server = or_server
        self._pool = pool
        self._keys = keys

    async def preview(self, key: str) -> Footprint:
        async with self._pool.connection() as conn:
            if not (chats := await places.contents(conn, tidy_key(key), or_server=self._or_server)):
                place = "chat or server" if self._or_server else "chat"
                raise await _unknown(
                    conn, self._keys, key, f"The bot has never been in a {place} with the key"
                )
        return Footprint.of_place(chats)

    async def erase(self, key: str) -> Footprint:
        footprint = await self.preview(key)
        await patiently(
            self._pool, lambda conn: places.erase_place(conn, tidy_key(key), or_server=self._or_server)
        )
        return footprint


async def _unknown(conn: Connection, keys: KeyGrammar, key: str, never: str) -> Refused:
    return Refused(await misspelling(conn, keys, key) or f"{never} {tidy_key(key)}.")


Eraser = PersonEraser | PlaceEraser
