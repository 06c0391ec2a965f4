"""Messages that share an answer. The reply `answers` the last of them, and the others are its fragments."""

from collections.abc import Collection

from remembot.db.pool import Connection, fetch, fetch_column
from remembot.transcript.messages import MESSAGE_COLUMNS, Message


def answering(ids: str) -> str:
    """SQL, of SQL for an array: whether a row of `messages` is the reply to any of these."""
    return f"answers = any({ids} || array(select turn from fragments where message_id = any({ids})))"


async def replies_to(conn: Connection, ids: Collection[int]) -> list[int]:
    query = f"select id from messages where {answering('%(ids)s::bigint[]')}"
    return await fetch_column(conn, query, {"ids": list(ids)})


async def fragments_of(conn: Connection, turn: int) -> list[Message]:
    query = f"""
        select {MESSAGE_COLUMNS} from fragments f join messages m on m.id = f.message_id where f.turn = %s order by m.id
    """
    return await fetch(conn, Message, query, [turn])
