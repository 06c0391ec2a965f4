"""What a restore does besides loading the backup."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psycopg
from psycopg import sql

from remembot.base.errors import SetupError
from remembot.db.backup.encryption import Plaintext
from remembot.db.backup.restore import Carryover, restore
from remembot.db.migrate import migrate
from remembot.db.pool import Connection, fetch_value
from remembot.erase.restore import ERASES
from remembot.jobs import inspection

# An installation that has only been started has rows in these.
_HOUSEKEEPING = rf"_migrations$|{inspection.TABLES}|^console_|^(embedders|claim_codes|activity|processes|paces|strangers|message_rates|bot_accounts|backups|troubles)$"
_ANY_TABLE = ""
_SETTLE = (
    f"{inspection.RELEASING} delete from processes; delete from console_links; delete from console_sessions;"
    "delete from troubles;"
)
# What was queued in the backup, and what a catch-up would find after it, has been answered since.
_SKIP_ANSWERED = f"""
    {inspection.DROPPING_REPLIES} delete from pieces;
    insert into last_heard select id, '', {{}} from chats where lane is not null
    on conflict (chat_id) do update set platform_id = '', sent_at = excluded.sent_at
    where excluded.sent_at > last_heard.sent_at;
"""


async def restore_installation(
    url: str, programs: Path, backup: Plaintext, *, replace: bool = False, answer_queued: bool = False
) -> None:
    """Leaves the erases that it owes to `erase_again`."""

    async def carryover(conn: Connection) -> Carryover:
        if replace:
            # So that the erases are found in the tables of today. A damaged database is replaced all the same.
            with suppress(SetupError, psycopg.Error):
                await migrate(url)
        after = ERASES.after + _SETTLE + await _voiding_old_work(conn)
        if not answer_queued:
            after += _SKIP_ANSWERED.format(sql.quote(await _heard_until(conn)))
        return Carryover(ERASES.before, after)

    await restore(url, programs, backup, carryover, _ANY_TABLE if replace else _HOUSEKEEPING)


async def _voiding_old_work(conn: Connection) -> str:
    """SQL that counts the restore as an erase, for a process that was cut off and wakes in the middle of a turn."""
    statements = []
    for table in ("people", "chats"):
        if await fetch_value(conn, "select to_regclass(%s) is not null", [table]) and (
            step := await fetch_value(conn, f"select max(erasures) + 1 from {table}")
        ):
            statements.append(f"update {table} set erasures = erasures + {step};")
    return "".join(statements)


async def _heard_until(conn: Connection) -> datetime:
    """Just after the last thing that this installation heard, or else now."""
    known = await fetch_value(conn, "select to_regclass('last_heard') is not null")
    latest = "(select max(sent_at) + interval '1 ms' from last_heard)" if known else "null"
    moment: datetime = await fetch_value(conn, f"select coalesce({latest}, now())")
    return moment
