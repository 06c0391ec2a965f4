"""Who may use the bot. Nobody may, until the settings or an owner say so."""

import hashlib
import re
import secrets

from remembot.base.contract import Chat
from remembot.base.keys import EVERYONE
from remembot.base.settings import Settings
from remembot.db.pool import Connection, fetch_column, fetch_value

_CLAIM_CODE = re.compile(r"\bowner-[0-9a-f]{20}\b")


def digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = settings.owners
        self.configured = settings.owners | settings.allow
        self.keys = settings.key_grammar

    def configured_for(self, person_key: str, chat: Chat) -> bool:
        """The answer from the settings alone, which needs no query."""
        return not self.configured.isdisjoint(_keys(person_key, chat))

    async def allows(self, conn: Connection, person_key: str, chat: Chat) -> bool:
        return self.configured_for(person_key, chat) or bool(
            await fetch_value(conn, "select true from grants where key = any(%s)", [_keys(person_key, chat)])
        )

    async def ways_in(self, conn: Connection, key: str) -> list[str]:
        """The other allowed keys that let this person or place in: `*`, and places that it is part of or has spoken in."""
        query = """
            select distinct place from chats c, unnest(array[c.key, c.parent, c.server]) place
            where place = any(%(allowed)s) and place <> %(key)s and (c.key = %(key)s or c.id in (
                select chat_id from messages where author_id = (select id from people where key = %(key)s)
            )) order by place
        """
        if EVERYONE in self.configured:
            return [EVERYONE]
        return await fetch_column(
            conn, query, {"key": key, "allowed": [*self.configured, *await granted(conn)]}
        )

    async def is_owner(self, conn: Connection, person_key: str) -> bool:
        return person_key in self._owners or bool(
            await fetch_value(conn, "select owner from grants where key = %s", [person_key])
        )

    async def owners(self, conn: Connection) -> list[str]:
        return [*self._owners, *await fetch_column(conn, "select key from grants where owner")]

    async def issue_claim_code(self, conn: Connection, earlier: str = "") -> str | None:
        """A code that makes its first sender the owner: `earlier` if that still does. None if there is an owner."""
        if await self.owners(conn):
            await conn.execute("delete from claim_codes")
            return None
        if await _is_claim_code(conn, earlier):
            return earlier
        code = f"owner-{secrets.token_hex(10)}"
        await conn.execute("insert into claim_codes values (%s)", [digest(code)])
        return code


def _keys(person_key: str, chat: Chat) -> list[str]:
    return [key for key in (EVERYONE, person_key, chat.key, chat.parent, chat.server) if key]


def find_claim_code(text: str) -> str | None:
    return found[0] if (found := _CLAIM_CODE.search(text.lower())) else None


async def _is_claim_code(conn: Connection, code: str) -> bool:
    return bool(await fetch_value(conn, "select true from claim_codes where digest = %s", [digest(code)]))


async def claim(conn: Connection, person_key: str, code: str) -> bool:
    async with conn.transaction():
        await conn.execute("lock table claim_codes")
        if not await _is_claim_code(conn, code):
            return False
        await conn.execute("delete from claim_codes")
        await conn.execute(
            "insert into grants (key, owner) values (%s, true) on conflict (key) do update set owner = true",
            [person_key],
        )
    return True


async def grant(conn: Connection, key: str) -> bool:
    """False if it was on the list already."""
    query = "insert into grants (key) values (%s) on conflict do nothing returning true"
    return bool(await fetch_value(conn, query, [key]))


async def revoke(conn: Connection, key: str) -> bool:
    """An owner is never revoked, so nobody can lock the last one out."""
    return bool(
        await fetch_value(conn, "delete from grants where key = %s and not owner returning true", [key])
    )


async def granted(conn: Connection) -> list[str]:
    return await fetch_column(conn, "select key from grants order by key")


async def first_refusal(conn: Connection, person_key: str) -> bool:
    """True once for each stranger, until `forget_strangers` lets them be told again."""
    query = "insert into strangers (key) values (%s) on conflict do nothing returning true"
    return bool(await fetch_value(conn, query, [person_key]))


async def forget_strangers(conn: Connection) -> None:
    await conn.execute("delete from strangers where told_at < now() - interval '1 day'")
