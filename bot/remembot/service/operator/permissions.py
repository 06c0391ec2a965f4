"""Who may use the bot, and how many tokens they may spend. Each change says what effect it really has."""

from dataclasses import dataclass

from remembot.base.keys import EVERYONE, tidy_key
from remembot.db.pool import Connection, Pool
from remembot.people import access as grants
from remembot.people.access import Access
from remembot.people.asker import look_up
from remembot.people.limits import EACH_PERSON, TOTAL, Allowance, Limits, chosen_budgets, set_budget
from remembot.service.operator.actions import Done, Refused
from remembot.service.operator.typed_keys import known, misspelling

_WHOSE = {TOTAL: "everyone together", EACH_PERSON: "each person"}
_UNMET = "The bot has not talked with them yet, so check the key."


@dataclass(frozen=True)
class Allowed:
    key: str
    owner: bool
    from_settings: bool


@dataclass(frozen=True)
class Budgets:
    today: Allowance
    """Of the whole installation."""
    defaults: dict[str, int]
    chosen: dict[str, int]
    """Under a user key, EACH_PERSON or TOTAL."""
    spent: dict[str, Allowance]
    """By user key."""
    personal_ones_apply: bool

    @property
    def personal(self) -> dict[str, int]:
        return {key: tokens for key, tokens in self.chosen.items() if key not in self.defaults}


class Permissions:
    def __init__(self, pool: Pool, access: Access, limits: Limits) -> None:
        self._pool = pool
        self._access = access
        self._limits = limits

    async def allowed(self) -> list[Allowed]:
        """Owners first."""
        configured = self._access.configured
        async with self._pool.connection() as conn:
            keys, owners = {*configured, *await grants.granted(conn)}, await self._access.owners(conn)
        entries = [Allowed(key, key in owners, key in configured) for key in keys]
        return sorted(entries, key=lambda entry: (not entry.owner, entry.key))

    async def allow(self, text: str) -> Done:
        async with self._pool.connection() as conn:
            key = await self._key(conn, text)
            if key in self._access.configured or not await grants.grant(conn, key):
                return Done(f"{key} was on the list already.")
            if EVERYONE in self._access.configured:
                return Done(f"{key} is on the list, which changes nothing while REMEMBOT_ALLOW has *.", True)
            return Done(f"{key} may now use the bot.")

    async def disallow(self, text: str) -> Done:
        key = tidy_key(text)
        async with self._pool.connection() as conn:
            revoked = await grants.revoke(conn, key)
            if key in self._access.configured:
                raise Refused(
                    f"{key} is allowed by REMEMBOT_ALLOW or REMEMBOT_OWNERS. Remove it there, and restart."
                )
            if await self._access.is_owner(conn, key):
                raise Refused(f"{key} is an owner, and stays allowed.")
            ways = await self._access.ways_in(conn, key)
        off = f"{key} {'is no longer' if revoked else 'was not'} on the list"
        if ways == [EVERYONE]:
            return Done(
                f"{off}, but can still use the bot: REMEMBOT_ALLOW has *, which lets everyone in.", True
            )
        if ways:
            return Done(f"{off}, but can still use the bot through {', '.join(ways)}.", True)
        return Done(f"{off}. Anyone in an allowed group or server can still use the bot there.")

    async def budgets(self) -> Budgets:
        limits = self._limits
        async with self._pool.connection() as conn:
            _, today = await limits.allowances(conn)
            chosen, spent = await chosen_budgets(conn), await limits.spent_by(conn)
        return Budgets(today, limits.defaults, chosen, spent, limits.enforced)

    async def set_budget(self, text: str, tokens: int | None) -> Done:
        """Takes a user key, EACH_PERSON or TOTAL. None goes back to the default."""
        async with self._pool.connection() as conn:
            removing = tokens is None and text in await chosen_budgets(conn)
            key = text if text in _WHOSE or removing else await self._person_key(conn, text)
            await set_budget(conn, key, tokens)
            caveat = await self._caveat(conn, key, tokens)
        if tokens is not None:
            change = f"is now {_amount(tokens)}"
        elif key in _WHOSE:
            change = f"goes by the settings: {_amount(self._limits.defaults[key])}"
        else:
            change = "is the same as for each person"
        return Done(f"The budget for {_WHOSE.get(key, key)} {change}. {caveat}".strip(), bool(caveat))

    async def _caveat(self, conn: Connection, key: str, tokens: int | None) -> str:
        if key == TOTAL:
            return (
                "That much has been used today, so the bot is not answering."
                * await self._limits.exhausted(conn)
            )
        if not self._limits.enforced:
            return "It has no effect while REMEMBOT_RATE_LIMITS is off."
        if key == EACH_PERSON or tokens is None:
            return ""
        if not (person := await look_up(conn, key, "")).person_id:
            return _UNMET
        own, total = await self._limits.allowances(conn, person.accounts)
        if own.budget != tokens:
            return f"It has no effect: the budget of an account linked to it applies, which is {_amount(own.budget)}."
        return "The total for today is spent, so they get no answers yet." * total.spent

    async def _key(self, conn: Connection, text: str) -> str:
        if fault := await misspelling(conn, self._access.keys, text):
            raise Refused(fault)
        return tidy_key(text)

    async def _person_key(self, conn: Connection, text: str) -> str:
        key = await self._key(conn, text)
        met = (await look_up(conn, key, "")).person_id
        if not met and (await known(conn, [key]) or not self._access.keys.person(key)):
            raise Refused(f"{key} is a group or a server. Only a person can have a budget.")
        return key


def _amount(tokens: int) -> str:
    return f"{tokens:,} token{'s' * (tokens != 1)} a day" if tokens else "unlimited"
