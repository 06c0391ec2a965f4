"""A command that waits for /yes. A person has at most one in each chat."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from remembot.base.contract import Reply
from remembot.commands.definition import Call, button
from remembot.db.pool import Connection, fetch
from remembot.people.asker import Asker

MINUTES = 10
LASTING = timedelta(minutes=MINUTES)


@dataclass(frozen=True)
class Pending:
    command: str
    argument: str
    sent_at: datetime


async def ask(call: Call, command: str, question: str) -> Reply:
    """On /yes, the command's `confirmed` handler gets this call's argument."""
    asker, say = call.asker, call.say
    await hold(
        call.conn,
        asker,
        call.request_id,
        Pending(command, call.argument, call.sent_at),
        LASTING,
    )
    buttons = [button(asker, say(f"confirm.{answer}"), answer, call.request_id) for answer in ("yes", "no")]
    return Reply(f"{question}\n\n{say('confirm.how')}", [buttons])


async def hold(conn: Connection, asker: Asker, id: int, pending: Pending, lasting: timedelta) -> None:
    await take(conn, asker.person_id, asker.chat_id)
    await conn.execute(
        "insert into confirmations values (%s, %s, %s, %s, %s, %s, now() + %s)",
        [asker.person_id, asker.chat_id, id, pending.command, pending.argument, pending.sent_at, lasting],
    )


async def take(conn: Connection, person_id: int, chat_id: int, id: int | None = None) -> Pending | None:
    """A button names its own question by `id`, so an old one cannot confirm a newer."""
    query = """
        with taken as (
            delete from confirmations where person_id = %s and chat_id = %s and id = coalesce(%s::bigint, id) returning *
        )
        select command, argument, sent_at from taken where expires_at > now()
    """
    return next(iter(await fetch(conn, Pending, query, [person_id, chat_id, id])), None)


async def drop_expired(conn: Connection) -> None:
    await conn.execute("delete from link_offers where expires_at <= now()")
    await conn.execute("delete from confirmations where expires_at <= now()")
