"""Requests: the messages and commands that are owed a reply, and that reply until it is delivered."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import islice
from typing import Any

from psycopg.types.json import Jsonb

from remembot.chat_options import PERSONA
from remembot.contract import Attachment, Button, Command, File, Incoming, Reply
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.people import ASKER_COLUMNS, Asker
from remembot.transcript.messages import MESSAGE_COLUMNS, Message


class AlreadySettled(Exception):
    """The request has been stopped, erased or answered by another worker."""


@dataclass(frozen=True)
class Request:
    id: int
    """Ordered with the ids of messages: a turn has that of its message."""
    asker: Asker
    content: Message | Command
    attachments: list[Attachment]
    reply: Reply | None
    platform_id: str
    sent_at: datetime
    ephemeral: bool
    admin: bool
    route: dict[str, str]
    posted: list[str]
    failures: int
    persona: str


def adding_turn(incoming: Incoming, attachments: Sequence[Attachment]) -> Step:
    """Follows `transcript.adding`. Like the other two that add one, it gives `request`."""
    return _adding("id, id, chat_id, author_id, open, null, '' from m", {}, incoming, attachments)


def adding_command(asker: Asker, incoming: Incoming, command: Command) -> Step:
    source = "nextval('arrivals'), null::bigint, %(chat_id)s, %(person_id)s, %(open)s, %(name)s, %(argument)s"
    return _adding(source, vars(asker) | vars(command), incoming, command.attachments)


async def first_sight(conn: Connection, asker: Asker, command: Incoming) -> bool:
    query = """
        insert into platform_ids select %s, %s from people where id = %s and forgotten_before <= %s
        on conflict do nothing returning true
    """
    return bool(await fetch_value(conn, query, [asker.chat_id, command.id, asker.person_id, command.time]))


def _adding(
    source: str, params: dict[str, Any], incoming: Incoming, attachments: Sequence[Attachment]
) -> Step:
    return Step(
        f"""request as (
            insert into requests (
                platform_id, sent_at, ephemeral, admin, route, attachments,
                id, message_id, chat_id, person_id, open, command, argument
            )
            select %(id)s, %(time)s, %(ephemeral)s, %(admin)s, %(route)s, %(attachments)s, {source}
            returning id, chat_id
        )""",
        params
        | vars(incoming)
        | {"route": Jsonb(dict(incoming.route)), "attachments": Jsonb([vars(file) for file in attachments])},
    )


def adding_notice(asker: Asker, reply: Reply) -> Step:
    """A request that nobody made, with its reply ready."""
    return Step(
        """request as (
            insert into requests (chat_id, person_id, platform_id, sent_at, command, ephemeral, route, reply)
            values (%(chat_id)s, %(person_id)s, '', now(), '', false, '{}', %(reply)s) returning id, chat_id
        )""",
        vars(asker) | {"reply": Jsonb(_encode(reply))},
    )


async def load(conn: Connection, id: int) -> Request | None:
    """One statement, so the erase counters are as old as the text."""
    rows = await fetch_rows(
        conn,
        f"""
        select r.command, r.argument, r.reply, r.attachments, r.open, {ASKER_COLUMNS}, {MESSAGE_COLUMNS},
            r.platform_id, r.sent_at, r.ephemeral, r.admin, r.route, r.posted, r.failures, coalesce({PERSONA}, '')
        from requests r join people p on p.id = r.person_id join chats c on c.id = r.chat_id
        left join messages m on m.id = r.message_id where r.id = %s
        """,
        [id],
    )
    if not rows:
        return None
    columns = iter(rows[0])
    command, argument, reply, files, was_open = islice(columns, 5)
    asker = Asker(*islice(columns, len(fields(Asker))))
    asker = replace(asker, open=asker.open and was_open)
    message = Message(*islice(columns, len(fields(Message))))
    content = message if command is None else Command(command, argument)
    return Request(id, asker, content, [Attachment(**file) for file in files], _decode(reply), *columns)


def storing_reply(id: int, reply: Reply, provided: str = "true") -> Step:
    """For the transaction that has the request's effects: then they happen once. `stored` has no row if it was settled."""
    return Step(
        f"stored as (update requests set reply = %(reply)s where id = %(id)s and reply is null and {provided} returning true)",
        {"id": id, "reply": Jsonb(_encode(reply))},
    )


async def store_reply(conn: Connection, id: int, reply: Reply) -> None:
    if not await run_steps(conn, storing_reply(id, reply), select="from stored"):
        raise AlreadySettled


async def ensure_open(conn: Connection, id: int) -> None:
    """For a transaction that has only some of the request's effects."""
    if not await fetch_value(
        conn, "select true from requests where id = %s and reply is null for share", [id]
    ):
        raise AlreadySettled


async def settle_oldest(conn: Connection, asker: Asker, reply: Reply, *, anyones: bool) -> int | None:
    """Gives this reply to the asker's first unanswered turn in the chat, or failing that upload, and returns its id."""
    id: int | None = await fetch_value(
        conn,
        """
        update requests set reply = %s, stopped = true where reply is null and id = (
            select id from requests where chat_id = %s and (person_id = %s or %s) and reply is null
            and (message_id is not null or command = 'learn') order by message_id is null, id limit 1
        ) returning id
        """,
        [Jsonb(_encode(reply)), asker.chat_id, asker.person_id, anyones],
    )
    return id


async def reinstate(conn: Connection, row: dict[str, Any]) -> None:
    """Puts back, unanswered, a request that went with its message's old text. Its job is still in the queue."""
    query = "insert into requests select * from jsonb_populate_record(null::requests, %s)"
    await conn.execute(query, [Jsonb(row if row["stopped"] else row | {"reply": None})])


async def become_turn(conn: Connection, id: int, message_id: int) -> None:
    await conn.execute(
        "update requests set command = null, argument = '', message_id = %s where id = %s", [message_id, id]
    )


async def still_owed(conn: Connection, id: int, reply: Reply) -> bool:
    query = "select reply ->> 'markdown' = %s from requests where id = %s"
    return bool(await fetch_value(conn, query, [reply.markdown, id]))


async def record_posted(conn: Connection, id: int, posted: Sequence[str]) -> None:
    await conn.execute("update requests set posted = %s where id = %s", [list(posted), id])


async def record_failure(conn: Connection, id: int) -> None:
    await conn.execute("update requests set failures = failures + 1 where id = %s", [id])


async def complete(conn: Connection, id: int, posted: Sequence[str], *along_with: Step) -> None:
    """Deletes the request, and with it a command's text. The posted ids let people reply to the answer."""
    completing = Step(
        """done as (delete from requests where id = %(id)s returning chat_id, message_id), posted as (
            insert into platform_ids select done.chat_id, unnest(%(posted)s::text[]), reply.id
            from done, lateral (select id from messages where answers = done.message_id for key share) reply
            on conflict do nothing
        )""",
        {"id": id, "posted": list(posted)},
    )
    # Reading `done` locks the request before its job, as /stop does.
    await run_steps(conn, completing, *along_with, select="from done")


def _encode(reply: Reply) -> dict[str, Any]:
    file = reply.file and [reply.file.name, base64.b64encode(reply.file.content).decode()]
    buttons = [[[button.label, button.data] for button in row] for row in reply.buttons]
    return {"markdown": reply.markdown, "buttons": buttons, "file": file}


def _decode(stored: dict[str, Any] | None) -> Reply | None:
    if stored is None:
        return None
    file = stored["file"] and File(stored["file"][0], base64.b64decode(stored["file"][1]))
    return Reply(stored["markdown"], [[Button(*button) for button in row] for row in stored["buttons"]], file)
