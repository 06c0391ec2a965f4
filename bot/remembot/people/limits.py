"""Messages a minute for each person, and tokens a day for each person and for all. Days are UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from remembot.base.settings import Settings
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.people.meter import Meter
from remembot.search.query import int_array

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
        self.enforced = enforced
        """Whether the limits on each person apply. The total always does."""
        self.per_minute = per_minute if enforced else 0
        self.defaults = {EACH_PERSON: per_person, TOTAL: total}

    @classmethod
    def of(cls, settings: Settings, meter: Meter) -> Self:
        return cls(
            meter,
            enforced=settings.rate_limits,
            per_minute=settings.messages_per_minute,
            per_person=settings.daily_tokens_per_person,
            total=settings.daily_tokens,
        )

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
        """Gives the tokens used and allowed, for the person with these accounts and then for the installation."""
        unstored = self._meter.unstored_tokens
        return Step(
            f"""today (own, own_budget, total, total_budget) as (
                select %(own_unstored)s::bigint + (
                    select coalesce(sum(tokens), 0)::bigint from token_use where day = current_date and person_id = any(%(ids)s::bigint[])
                ), {_own_budget("%(ids)s::bigint[]")},
                %(unstored)s::bigint + (select coalesce(sum(tokens), 0)::bigint from activity where hour >= current_date),
                coalesce((select tokens from budgets where key = '{TOTAL}'), %({TOTAL})s)
            )""",
            self.defaults
            | {
                "ids": int_array(list(accounts)),
                "enforced": self.enforced,
                "own_unstored": sum(unstored[id] for id in accounts),
                "unstored": unstored.total(),
            },
            gives="today",
        )

    async def allowances(self, conn: Connection, accounts: Sequence[int] = ()) -> tuple[Allowance, Allowance]:
        (today,) = await run_steps(conn, self.reckoning(accounts), select="* from today")
        return Allowance(*today[:2]), Allowance(*today[2:])

    async def exhausted(self, conn: Connection) -> bool:
        """Whether the installation's budget is spent."""
        _, total = await self.allowances(conn)
        return total.spent

    async def spent_by(self, conn: Connection) -> dict[str, Allowance]:
        """The accounts that have spoken today and whose own budget is spent, the heaviest first."""
        query = f"""
            select key, used, budget from token_use t join people p on p.id = t.person_id,
                lateral (select p.id || array(select id from people where link = p.link) as ids) linked,
                lateral (
                    select sum(tokens)::bigint as used, {_own_budget("ids")} as budget
                    from token_use where day = current_date and person_id = any(ids)
                ) own
            where t.day = current_date and budget between 1 and used order by used desc, key
        """
        rows = await fetch_rows(conn, query, self.defaults | {"enforced": self.enforced})
        return {key: Allowance(used, budget) for key, used, budget in rows}


def _own_budget(accounts: str) -> str:
    """SQL, of SQL for an array of linked accounts' ids."""
    return f"""case when %(enforced)s then coalesce(
        (select min(tokens) from budgets join people using (key) where id = any({accounts})),
        (select tokens from budgets where key = '{EACH_PERSON}'), %({EACH_PERSON})s
    ) else 0 end"""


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
