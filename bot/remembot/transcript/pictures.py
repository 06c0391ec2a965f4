"""A picture is not stored. Its place on the platform is, so that its turn can be answered again."""

from collections.abc import Collection, Sequence

from psycopg.types.json import Jsonb

from remembot.base.contract import Attachment
from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.people.asker import Asker


async def note_pictures(
    conn: Connection, asker: Asker, turn: Collection[int], seen: Sequence[Attachment]
) -> None:
    """Those that the `turn`'s own messages carried. They replace the person's earlier ones in this chat."""
    await conn.execute(
        """
        with earlier as (
            delete from pictures where person_id = %(person_id)s
            and (select chat_id from messages where id = message_id) = %(chat_id)s
        )
        insert into pictures (person_id, message_id, file)
        select %(person_id)s, message_id, file from jsonb_array_elements(%(files)s) with ordinality seen (file, position)
        join platform_ids on chat_id = %(chat_id)s and platform_id = file ->> 'sent_as'
        where message_id = any(%(turn)s) order by position
        """,
        vars(asker) | {"turn": list(turn), "files": Jsonb([vars(file) for file in seen])},
    )


async def pictures_of(conn: Connection, turn: int) -> list[Attachment]:
    query = """
        select file from pictures
        where message_id = any(%(turn)s::bigint || array(select message_id from fragments where turn = %(turn)s))
        order by id
    """
    return [Attachment(**file) for file in await fetch_column(conn, query, {"turn": turn})]


async def pictures_gone(
    conn: Connection, message_ids: Collection[int], sent_as: str, left: Sequence[Attachment]
) -> dict[int, int]:
    """Those that an edited message no longer has, each with the id of the message."""
    query = """
        select id, message_id from pictures
        where message_id = any(%s) and file ->> 'sent_as' = %s and file ->> 'id' <> all(%s::text[])
    """
    return dict(await fetch_rows(conn, query, [list(message_ids), sent_as, [file.id for file in left]]))


async def drop_pictures(conn: Connection, ids: Collection[int]) -> None:
    await conn.execute("delete from pictures where id = any(%s)", [list(ids)])
