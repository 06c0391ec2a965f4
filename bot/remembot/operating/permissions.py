"""Who may use the bot, and how many tokens they may spend."""

from dataclasses import dataclass

from remembot.db.pool import Pool
from remembot.people import look_up
from remembot.privacy import access as grants
from remembot.privacy.access import Access
from remembot.usage.limits import EACH_PERSON, TOTAL, Allowance, Limits, chosen_budgets, set_budget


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
            keys = {*configured, *await grants.granted(conn)}
            entries = [
                Allowed(key, await self._access.is_owner(conn, key), key in configured) for key in keys
            ]
        return sorted(entries, key=lambda entry: (not entry.owner, entry.key))

    async def allow(self, text: str) -> bool:
        """False if the text is no key."""
        if key := grants.parse_key(text):
            async with self._pool.connection() as conn:
                await grants.grant(conn, key)
        return bool(key)

    async def disallow(self, key: str) -> bool:
        """False for an owner, for a key in the settings, and for one that was not allowed."""
        async with self._pool.connection() as conn:
            return await grants.revoke(conn, key) and key not in self._access.configured

    async def budgets(self) -> Budgets:
        async with self._pool.connection() as conn:
            _, today = await self._limits.allowances(conn)
            return Budgets(today, self._limits.defaults, await chosen_budgets(conn))

    async def set_budget(self, text: str, tokens: int | None) -> bool:
        """False if the text is not a key, EACH_PERSON or TOTAL. None goes back to the default."""
        async with self._pool.connection() as conn:
            known = text in (EACH_PERSON, TOTAL) or (await look_up(conn, text, "")).person_id
            # A minus sign marks a group's key, and only people have budgets.
            if key := text if known else None if "-" in text else grants.parse_key(text):
                await set_budget(conn, key, tokens)
        return bool(key)
