"""What an adapter shares with its copies in other processes. They have only PostgreSQL in common."""

from collections.abc import Callable, Collection, Coroutine, Sequence

import psycopg

from remembot.base.contract import Limit
from remembot.db import election
from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows, fetch_value, patiently

_BOOKING_SECONDS = 1


class DatabasePeers:
    """Implements `contract.Peers` for one lane."""

    def __init__(self, pool: Pool, lane: str) -> None:
        self._pool = pool
        self._lane = lane

    async def lead(
        self, office: str, work: Callable[[], Coroutine[None, None, None]], on_standby: Callable[[], None]
    ) -> None:
        await election.lead(str(self._pool.conninfo), f"{self._lane} {office}", work, on_standby)

    async def book(self, limits: Sequence[Limit]) -> tuple[bool, float]:
        columns = [
            [f"{self._lane}:{limit.key}" for limit in limits],
            [limit.calls for limit in limits],
            [float(limit.seconds) for limit in limits],
            [limit.queues for limit in limits],
        ]
        query = "select * from book_call(%s::text[], %s::integer[], %s::float8[], %s::boolean[])"
        try:
            async with self._pool.connection(timeout=_BOOKING_SECONDS) as conn:
                ((booked, wait),) = await fetch_rows(conn, query, columns)
        except psycopg.OperationalError:
            return True, 0  # A reply that is ready should not wait for the database.
        return booked, wait

    async def number_of(self, account: str) -> int:
        query = """
            insert into bot_accounts select %(lane)s, %(account)s, count(*) from bot_accounts where lane = %(lane)s
            on conflict (lane, account) do update set number = bot_accounts.number returning number
        """
        params = {"lane": self._lane, "account": account}
        number: int = await patiently(self._pool, lambda conn: fetch_value(conn, query, params))
        return number

    async def keep_piece(self, chat: str, id: int, author: str, payload: str) -> None:
        query = "insert into pieces (lane, chat, id, author, payload) values (%s, %s, %s, %s, %s) on conflict do nothing"
        await patiently(self._pool, lambda conn: conn.execute(query, [self._lane, chat, id, author, payload]))

    async def pieces(self, chat: str) -> list[str]:
        query = "select payload from pieces where lane = %s and chat = %s order by id"
        return await patiently(self._pool, lambda conn: fetch_column(conn, query, [self._lane, chat]))

    async def chats_with_pieces(self, quiet_seconds: float) -> list[str]:
        query = """
            select chat from pieces where lane = %s group by chat
            having max(arrived_at) <= now() - make_interval(secs => %s)
        """
        return await patiently(
            self._pool, lambda conn: fetch_column(conn, query, [self._lane, quiet_seconds])
        )

    async def drop_pieces(self, chat: str, ids: Collection[int]) -> None:
        query = "delete from pieces where lane = %s and chat = %s and id = any(%s)"
        await patiently(self._pool, lambda conn: conn.execute(query, [self._lane, chat, list(ids)]))


async def tidy_paces(conn: Connection) -> None:
    await conn.execute(
        """
        delete from paces where key in (
            select key from paces where coalesce(calls[cardinality(calls)] < now() - interval '5 minutes', true)
            for update skip locked
        )
        """
    )
