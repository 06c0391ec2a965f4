"""Writing a document's passages out of sight, and putting them in place at a stroke."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, fetch_column, fetch_rows, fetch_value
from remembot.knowledge.chunks import Chunk, DocumentRefused, Unread
from remembot.knowledge.documents import Home, Source
from remembot.knowledge.search.similarity import is_english
from remembot.knowledge.search.vectors import Placed

_SHELVING = 0x7368656C66
_EXTENSION = re.compile(r"\.\w{1,8}$")


def searched_text(name: str, title: str, section: str, text: str) -> str:
    """What is indexed and embedded: a passage seldom repeats the headings that say what it is about."""
    heading = title or _EXTENSION.sub("", name).replace("_", " ")
    return "\n".join(part for part in ("" if heading in section else heading, section, text) if part)


async def take_turn(conn: Connection) -> None:
    """Until the transaction ends no other document is put in place, so origins stay unique and quotas hold."""
    await conn.execute("select pg_advisory_xact_lock(%s)", [_SHELVING])


@dataclass(frozen=True)
class Draft:
    id: int
    shelf: int
    home: Home

    @classmethod
    async def begin(cls, conn: Connection, home: Home) -> Self:
        in_chat = "chat_id is null" if home.chat_id is None else "chat_id = %(chat_id)s"
        ((id, shelf),) = await fetch_rows(
            conn,
            f"""
            insert into document_versions (message_id, request_id) values (%(message_id)s, %(request_id)s)
            returning id, coalesce((
                select shelf from documents where {in_chat} and open = %(open)s
                    and person_id is not distinct from %(person_id)s and message_id is not distinct from %(message_id)s
                limit 1
            ), nextval('shelves'))
            """,
            vars(home),
        )
        return cls(id, shelf, home)

    async def append(
        self, conn: Connection, chunks: Sequence[Chunk], terms: Sequence[list[int]], embedder_id: int
    ) -> list[Placed]:
        await conn.execute("update document_versions set written_at = now() where id = %s", [self.id])
        ids = await fetch_column(
            conn, "select nextval('passages_id_seq') from generate_series(1, %s) order by 1", [len(chunks)]
        )
        columns = 'id, version_id, shelf, embedder_id, english, page, "row", section, text, anchor, terms'
        async with conn.cursor().copy(f"copy passages ({columns}) from stdin (format binary)") as copy:
            copy.set_types(
                ["int8", "int8", "int8", "int4", "bool", "int4", "int4", "text", "text", "text", "int4[]"]
            )
            for id, chunk, held in zip(ids, chunks, terms, strict=True):
                keys = (id, self.id, self.shelf, embedder_id, is_english(chunk.text))
                await copy.write_row(
                    (*keys, chunk.page, chunk.row, chunk.section, chunk.text, chunk.anchor, held)
                )
        return [Placed(id, self.shelf, self.id) for id in ids]

    async def publish(
        self,
        conn: Connection,
        source: Source,
        title: str,
        passages: int,
        unread: Sequence[Unread],
        replacing: Sequence[int],
    ) -> tuple[int, list[int]]:
        """Returns the document's id, and the versions to `discard` after the commit."""
        values = vars(source) | vars(self.home) | {"shelf": self.shelf, "title": title, "passages": passages}
        del values["request_id"]
        values["options"] = Jsonb(asdict(source.options))
        values |= {"unread": Jsonb([asdict(part) for part in unread]), "outdated": False}
        columns, given = ", ".join(values), ", ".join(f"%({column})s" for column in values)
        if replacing:
            write = f"update documents set ({columns}, added_at, checked_at) = ({given}, now(), now()) where id = %(id)s"
        else:
            write = f"insert into documents ({columns}) values ({given})"
        id = await fetch_value(conn, f"{write} returning id", values | {"id": min(replacing, default=None)})
        retired = await fetch_column(
            conn,
            """
            update document_versions set document_id = null, request_id = %s, written_at = '-infinity'
            where document_id = any(%s) returning id
            """,
            [self.home.request_id, list(replacing)],
        )
        # Two chats that were merged may each have had one of this origin.
        await conn.execute("delete from documents where id = any(%s) and id <> %s", [list(replacing), id])
        show = "update document_versions set document_id = %s, request_id = null where id = %s returning true"
        if id is None or not await fetch_value(conn, show, [id, self.id]):
            raise DocumentRefused("removed_meanwhile")
        return id, retired


async def discard(conn: Connection, version_ids: Sequence[int]) -> None:
    """Spares a version that is in place, so it is safe even when a commit's outcome is unknown."""
    await conn.execute(
        "delete from document_versions where id = any(%s) and document_id is null", [list(version_ids)]
    )
