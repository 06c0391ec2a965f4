"""Requests: the messages and commands that are owed a reply, and that reply until it is delivered."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from remembot.contract import Button, Command, File, Incoming, Reply
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.people import ASKER_COLUMNS, Asker
from remembot.transcript.messages import MESSAGE_COLUMNS, Message


class AlreadySettled(Exception):
    """Another worker has answered this request, or it has been erased."""


@dataclass(frozen=True)
class Request:
    id: int
    """For a turn, the id of its message."""
    platform_id: str
    sent_at: datetime
    ephemeral: bool
    route: dict[str, str]
    posted: list[str]
    failures: int
    reply: Reply | None
    asker: Asker
    content: Message | Command


async def add_turn(conn: Connection, asker: Asker, incoming: Incoming, message_id: int) -> int:
    return await _add(conn, asker, incoming, message_id, None)


async def add_command(conn: Connection, asker: Asker, incoming: Incoming, command: Command) -> int | None:
    """None if it was seen before."""
    is_new = await fetch_value(
        conn,
        """
        insert into platform_ids select %s, %s from people where id = %s and forgotten_before <= %s
        on conflict do nothing returning true
        """,
        [asker.chat_id, incoming.id, asker.person_id, incoming.time],
    )
    return await _add(conn, asker, incoming, None, command) if is_new else None


async def _add(
    conn: Connection, asker: Asker, incoming: Incoming, message_id: int | None, command: Command | None
) -> int:
    id: int = await fetch_value(
        conn,
        """
        insert into requests (id, message_id, chat_id, person_id, platform_id, sent_at, command, argument, ephemeral, route)
        values (coalesce(%s::bigint, nextval('arrivals')), %s, %s, %s, %s, %s, %s, %s, %s, %s) returning id
        """,
        [
            *(message_id, message_id, asker.chat_id, asker.person_id, incoming.id, incoming.time),
            *((command.name, command.argument) if command else (None, "")),
            *(incoming.ephemeral, Jsonb(dict(incoming.route))),
        ],
    )
    return id


async def add_notice(
    conn: Connection, asker: Asker, reply: Reply, route: Mapping[str, str], ephemeral: bool
) -> int:
    """A request that nobody made, with its reply ready."""
    id: int = await fetch_value(
        conn,
        """
        insert into requests (chat_id, person_id, platform_id, sent_at, command, ephemeral, route, reply)
        values (%s, %s, '', now(), '', %s, %s, %s) returning id
        """,
        [asker.chat_id, asker.person_id, ephemeral, Jsonb(dict(route)), Jsonb(_encode(reply))],
    )
    return id


async def load(conn: Connection, id: int) -> Request | None:
    """One statement, so the erase counters are as old as the text."""
    rows = await fetch_rows(
        conn,
        f"""
        select r.platform_id, r.sent_at, r.ephemeral, r.route, r.posted, r.failures, r.reply, r.command, r.argument,
            {ASKER_COLUMNS}, {MESSAGE_COLUMNS}
        from requests r join people p on p.id = r.person_id join chats c on c.id = r.chat_id
        left join messages m on m.id = r.message_id where r.id = %s
        """,
        [id],
    )
    if not rows:
        return None
    platform_id, sent_at, ephemeral, route, posted, failures, reply, command, argument, *rest = rows[0]
    asker, message = rest[: len(fields(Asker))], rest[len(fields(Asker)) :]
    content = Message(*message) if command is None else Command(command, argument)
    return Request(
        id, platform_id, sent_at, ephemeral, route, posted, failures, _decode(reply), Asker(*asker), content
    )


async def store_reply(conn: Connection, id: int, reply: Reply, *, replace: bool = False) -> None:
    """Call it in the transaction that has the request's effects: then they happen once."""
    query = "update requests set reply = %s where id = %s and (reply is null or %s)"
    if not (await conn.execute(query, [Jsonb(_encode(reply)), id, replace])).rowcount:
        raise AlreadySettled


async def record_posted(conn: Connection, id: int, posted: Sequence[str]) -> None:
    await conn.execute("update requests set posted = %s where id = %s", [list(posted), id])


async def record_failure(conn: Connection, id: int) -> None:
    await conn.execute("update requests set failures = failures + 1 where id = %s", [id])


async def complete(conn: Connection, id: int, posted: Sequence[str]) -> None:
    """Deletes the request, and with it a command's text. The posted ids let people reply to the answer."""
    await conn.execute(
        """
        with done as (delete from requests where id = %s returning chat_id, message_id)
        insert into platform_ids select done.chat_id, unnest(%s::text[]), reply.id
        from done, lateral (select id from messages where answers = done.message_id for key share) reply
        on conflict do nothing
        """,
        [id, list(posted)],
    )


def _encode(reply: Reply) -> dict[str, Any]:
    file = reply.file and [reply.file.name, base64.b64encode(reply.file.content).decode()]
    buttons = [[[button.label, button.data] for button in row] for row in reply.buttons]
    return {"markdown": reply.markdown, "buttons": buttons, "file": file}


def _decode(stored: dict[str, Any] | None) -> Reply | None:
    if stored is None:
        return None
    file = stored["file"] and File(stored["file"][0], base64.b64decode(stored["file"][1]))
    return Reply(stored["markdown"], [[Button(*button) for button in row] for row in stored["buttons"]], file)
