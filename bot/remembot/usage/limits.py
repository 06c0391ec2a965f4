"""Messages a minute for each person, and tokens a day for each person and for all. Days are UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.usage.meter import Meter

EACH_PERSON, TOTAL = "person", "total"


@dataclass(frozen=True)
class Allowance:
    used: int
    budget: int
    """0 is no limit."""

    @property
    def spent(self) -> bool:
        return 0 < self.budget <= self.used


class Limits:
    def __init__(self, meter: Meter, *, enforced: bool, per_minute: int, per_person: int, total: int) -> None:
        self._meter = meter
        self._enforced = enforced
        self.per_minute = per_minute if enforced else 0
        self.defaults = {EACH_PERSON: per_person, TOTAL: total}

    async def excess(self, conn: Connection, person_key: str, sent_at: datetime) -> int:
        """Counts a message, and returns by how many the person is now over their rate.

        It goes by when the message was sent, so a backlog after downtime is no flood.
        """
        if not self.per_minute:
            return 0
        count: int = await fetch_value(
            conn,
            """
            insert into message_rates as r values (%s, date_trunc('minute', %s::timestamptz), 1) on conflict (key) do update
            set minute = excluded.minute, messages = case when r.minute = excluded.minute then r.messages + 1 else 1 end
            returning messages
            """,
            [person_key, sent_at],
        )
        return max(count - self.per_minute, 0)

    async def allowances(self, conn: Connection, accounts: Sequence[int] = ()) -> tuple[Allowance, Allowance]:
        """Today's, for the person with these accounts and for the installation."""
        ((own, own_budget, total, total_budget),) = await fetch_rows(
            conn,
            f"""
            select (select coalesce(sum(tokens), 0)::bigint from token_use where day = current_date and person_id = any(%(ids)s)),
                coalesce(
                    (select min(tokens) from budgets join people using (key) where id = any(%(ids)s)),
                    (select tokens from budgets where key = '{EACH_PERSON}'), %({EACH_PERSON})s
                ),
                (select coalesce(sum(tokens), 0)::bigint from activity where hour >= current_date),
                coalesce((select tokens from budgets where key = '{TOTAL}'), %({TOTAL})s)
            """,
            self.defaults | {"ids": list(accounts)},
        )
        unstored = self._meter.unstored_tokens
        return (
            Allowance(own + sum(unstored[id] for id in accounts), own_budget if self._enforced else 0),
            Allowance(total + unstored.total(), total_budget),
        )

    async def exhausted(self, conn: Connection, accounts: Sequence[int] = ()) -> str | None:
        """Which budget is spent, if any."""
        own, total = await self.allowances(conn, accounts)
        return TOTAL if total.spent else EACH_PERSON if own.spent else None


async def set_budget(conn: Connection, key: str, tokens: int | None) -> None:
    """`key` is a user key, EACH_PERSON or TOTAL. None goes back to the default."""
    async with conn.transaction():
        await conn.execute("delete from budgets where key = %s", [key])
        if tokens is not None:
            await conn.execute("insert into budgets values (%s, %s)", [key, tokens])


async def chosen_budgets(conn: Connection) -> dict[str, int]:
    return dict(await fetch_rows(conn, "select key, tokens from budgets order by key"))
