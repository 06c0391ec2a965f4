"""A chat that the platform has given a new key keeps everything it had."""

from psycopg import sql

from remembot.db.pool import Connection, fetch_column, fetch_value
from remembot.memory.checkpoints import drop_checkpoints


async def move_chat(conn: Connection, old: str, new: str) -> None:
    async with conn.transaction():
        await conn.execute(
            "update grants set key = %s where key = %s and %s not in (select key from grants)",
            [new, old, new],
        )
        await conn.execute(
            "update chat_options set key = %s where key = %s and %s not in (select key from chat_options)",
            [new, old, new],
        )
        bump = (
            "update chats set erasures = erasures + 1 where key = %s returning id"  # restarts turns under way
        )
        if not (kept := await fetch_value(conn, bump, [old])):
            return
        await drop_checkpoints(conn, [kept])
        if duplicate := await fetch_value(conn, bump, [new]):
            await _absorb(conn, duplicate, into=kept)
        await conn.execute("update chats set key = %s where id = %s", [new, kept])


async def _absorb(conn: Connection, duplicate: int, *, into: int) -> None:
    """For when a message under the new key got here before the news of the move."""
    await drop_checkpoints(conn, [duplicate])
    await conn.execute("delete from confirmations where chat_id = %s", [into])
    tables = await fetch_column(
        conn,
        "select table_name::text from information_schema.columns"
        " where column_name = 'chat_id' and table_schema = current_schema()",
    )
    for table in tables:
        statement = sql.SQL("update {} set chat_id = %s where chat_id = %s").format(sql.Identifier(table))
        await conn.execute(statement, [into, duplicate])
    await conn.execute("delete from chats where id = %s", [duplicate])
