"""Messages a minute for each person, and tokens a day for each person and for all. Days are UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.search.query import int_array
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

    def reckoning(self, accounts: Sequence[int]) -> Step:
        """`today` has the tokens used and allowed, for the person with these accounts and then for the installation."""
        unstored = self._meter.unstored_tokens
        return Step(
            f"""today (own, own_budget, total, total_budget) as (
                select %(own_unstored)s::bigint + (
                    select coalesce(sum(tokens), 0)::bigint from token_use where day = current_date and person_id = any(%(ids)s::bigint[])
                ), case when %(enforced)s then coalesce(
                    (select min(tokens) from budgets join people using (key) where id = any(%(ids)s::bigint[])),
                    (select tokens from budgets where key = '{EACH_PERSON}'), %({EACH_PERSON})s
                ) else 0 end,
                %(unstored)s::bigint + (select coalesce(sum(tokens), 0)::bigint from activity where hour >= current_date),
                coalesce((select tokens from budgets where key = '{TOTAL}'), %({TOTAL})s)
            )""",
            self.defaults
            | {
                "ids": int_array(list(accounts)),
                "enforced": self._enforced,
                "own_unstored": sum(unstored[id] for id in accounts),
                "unstored": unstored.total(),
            },
        )

    async def allowances(self, conn: Connection, accounts: Sequence[int] = ()) -> tuple[Allowance, Allowance]:
        (today,) = await run_steps(conn, self.reckoning(accounts), select="* from today")
        return Allowance(*today[:2]), Allowance(*today[2:])

    async def exhausted(self, conn: Connection) -> bool:
        """Whether the installation's budget is spent."""
        _, total = await self.allowances(conn)
        return total.spent


def spent_budget(today: Sequence[int]) -> str | None:
    """Which, if any, by a row of `Limits.reckoning`."""
    return TOTAL if Allowance(*today[2:]).spent else EACH_PERSON if Allowance(*today[:2]).spent else None


async def set_budget(conn: Connection, key: str, tokens: int | None) -> None:
    """`key` is a user key, EACH_PERSON or TOTAL. None goes back to the default."""
    async with conn.transaction():
        await conn.execute("delete from budgets where key = %s", [key])
        if tokens is not None:
            await conn.execute("insert into budgets values (%s, %s)", [key, tokens])


async def chosen_budgets(conn: Connection) -> dict[str, int]:
    return dict(await fetch_rows(conn, "select key, tokens from budgets order by key"))
