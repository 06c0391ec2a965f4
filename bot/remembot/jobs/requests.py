"""Requests: the messages and commands that are owed a reply, and that reply until it is delivered."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import islice
from typing import Any

from psycopg.types.json import Jsonb

from remembot.base.contract import Attachment, Button, Command, File, Incoming, Reply
from remembot.base.text import clean
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.db.steps import Step, run_steps
from remembot.people.asker import ASKER_COLUMNS, Asker
from remembot.people.chat_options import PERSONA
from remembot.transcript.messages import MESSAGE_COLUMNS, Message

REMINDER_DUE = "reminder due"
"""The command that delivers a reminder. With its space, nobody can send it."""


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
    author_name: str
    readable: list[str]
    above: list[str]
    persona: str
    accompanied: bool
    """The person has more waiting here, or earlier messages have joined this one."""

    @property
    def is_a_reminder(self) -> bool:
        return self.content == Command(REMINDER_DUE)


def adding_turn(message: Step, incoming: Incoming, attachments: Sequence[Attachment]) -> Step:
    return _adding(
        f"id, id, chat_id, author_id, open, null, '' from {message.gives}", {}, incoming, attachments
    )


def adding_repeat(
    message_id: int, edit: Incoming, attachments: Sequence[Attachment], posted: Sequence[str]
) -> Step:
    """Another turn for a message. Its reply takes the place of what was `posted`."""
    source = (
        "nextval('arrivals'), id, chat_id, author_id, open, null, '' from messages where id = %(message)s"
    )
    return _adding(source, {"message": message_id, "posted": list(posted)}, edit, attachments)


def adding_command(asker: Asker, incoming: Incoming, command: Command) -> Step:
    source = "nextval('arrivals'), null::bigint, %(chat_id)s, %(person_id)s, %(open)s, %(name)s, %(argument)s"
    return _adding(source, vars(asker) | vars(command), incoming, command.attachments)


async def first_sight(conn: Connection, asker: Asker, command: Incoming) -> bool:
    query = """
        insert into platform_ids select %(chat_id)s, %(id)s, null, not %(pending)s from people
        where id = %(person_id)s and forgotten_before <= %(time)s
        on conflict do nothing returning true
    """
    return bool(await fetch_value(conn, query, vars(asker) | vars(command)))


async def seen_before(conn: Connection, incoming: Incoming) -> bool:
    query = "select true from platform_ids where chat_id = (select id from chats where key = %s) and platform_id = %s"
    return bool(await fetch_value(conn, query, [incoming.chat.key, incoming.id]))


def _adding(
    source: str, params: dict[str, Any], incoming: Incoming, attachments: Sequence[Attachment]
) -> Step:
    return Step(
        f"""request as (
            insert into requests (
                platform_id, sent_at, ephemeral, admin, route, attachments, author_name, readable, above, posted,
                id, message_id, chat_id, person_id, open, command, argument
            )
            select %(id)s, %(time)s, %(ephemeral)s, %(admin)s, %(route)s, %(attachments)s, %(author_name)s,
                %(readable)s::text[], %(above)s::text[], %(posted)s::text[], {source}
            returning id, chat_id
        )""",
        {"posted": []}
        | params
        | vars(incoming)
        | {
            "author_name": incoming.author.name,
            "readable": list(incoming.readable),
            "above": list(incoming.above),
        }
        | {"route": Jsonb(dict(incoming.route)), "attachments": Jsonb([vars(file) for file in attachments])},
        gives="request",
    )


def adding_unasked(
    asker: Asker, content: Reply | Command, route: Mapping[str, str], *, admin: bool = False
) -> Step:
    """A request that nobody made: a reply that is ready, or a command to run as this person."""
    command, reply = (
        (content, None) if isinstance(content, Command) else (Command(""), Jsonb(_encode(content)))
    )
    return Step(
        """request as (
            insert into requests (chat_id, person_id, platform_id, sent_at, command, argument, ephemeral, admin, route, reply)
            values (%(chat_id)s, %(person_id)s, '', now(), %(name)s, %(argument)s, false, %(admin)s, %(route)s, %(reply)s)
            returning id, chat_id
        )""",
        vars(asker) | vars(command) | {"reply": reply, "admin": admin, "route": Jsonb(dict(route))},
        gives="request",
    )


def adding_reminders(ids: Sequence[int]) -> Step:
    """Dated when each was due. One that is still on its way from an earlier time stands for this time too."""
    return Step(
        f"""request as (
            insert into requests (reminder_id, chat_id, person_id, author_name, sent_at, platform_id, command, ephemeral, route)
            select id, chat_id, person_id, author_name, rings_at, '', '{REMINDER_DUE}', false, '{{}}' from reminders
            where id = any(%(ids)s::bigint[]) order by rings_at, id on conflict do nothing returning id, chat_id
        )""",
        {"ids": list(ids)},
        gives="request",
    )


def adding_sequel(id: int, command: Command) -> Step:
    """A command as if it had been sent in the place of that request."""
    same = "chat_id, person_id, sent_at, ephemeral, route, open, author_name, readable"
    return Step(
        f"""request as (
            insert into requests (platform_id, command, argument, {same})
            select '', %(name)s, %(argument)s, {same} from requests where id = %(id)s returning id, chat_id
        )""",
        vars(command) | {"id": id},
        gives="request",
    )


async def is_a_sequel(conn: Connection, id: int) -> bool:
    """Or any other request that nobody typed."""
    return bool(await fetch_value(conn, "select platform_id = '' from requests where id = %s", [id]))


async def load(conn: Connection, id: int) -> Request | None:
    """One statement, so the erase counters are as old as the text."""
    rows = await fetch_rows(
        conn,
        f"""
        select r.command, r.argument, r.reply, r.attachments, r.open, {ASKER_COLUMNS}, {MESSAGE_COLUMNS},
            r.platform_id, r.sent_at, r.ephemeral, r.admin, r.route, r.posted, r.failures, r.author_name, r.readable, r.above,
            coalesce({PERSONA}, ''),
            exists (select from requests where person_id = r.person_id and chat_id = r.chat_id and id > r.id)
                or exists (select from fragments where turn = r.message_id or message_id = r.id)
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
    if command == REMINDER_DUE:  # written afresh for each attempt, since it may have become late
        reply = None
    content = message if command is None else Command(command, argument)
    return Request(id, asker, content, [Attachment(**file) for file in files], _decode(reply), *columns)


def storing_reply(id: int, reply: Reply, provided: Step | None = None) -> Step:
    """For the transaction that has the request's effects: then they happen once. Gives no row if it was settled."""
    unsettled = "(reply is null or reminder_id is not null)"
    condition = f"exists (table {provided.gives})" if provided else "true"
    return Step(
        f"stored as (update requests set reply = %(reply)s where id = %(id)s and {unsettled} and {condition} returning true)",
        {"id": id, "reply": Jsonb(_encode(reply))},
        gives="stored",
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
            select id from requests r where chat_id = %s and (person_id = %s or %s) and reply is null
            and (message_id is not null or command = 'learn') and not exists (select from fragments where message_id = r.id)
            order by message_id is null, id limit 1
        ) returning id
        """,
        [Jsonb(_encode(reply)), asker.chat_id, asker.person_id, anyones],
    )
    return id


async def call_off(conn: Connection, id: int, reply: Reply) -> None:
    """Gives an upload this reply instead, and drops what it has written."""
    await conn.execute(
        """
        with stopped as (update requests set reply = %s, stopped = true where id = %s and reply is null returning id)
        delete from document_versions where request_id = (table stopped)
        """,
        [Jsonb(_encode(reply)), id],
    )


async def is_owed_for(conn: Connection, message_id: int) -> bool:
    query = """
        select true from requests where message_id in (%(id)s, (select turn from fragments where message_id = %(id)s))
    """
    return bool(await fetch_value(conn, query, {"id": message_id}))


async def any_owed(conn: Connection, chat_key: str) -> bool:
    query = "select true from requests where chat_id = (select id from chats where key = %s) limit 1"
    return bool(await fetch_value(conn, query, [chat_key]))


async def any_unanswered(conn: Connection, chat_key: str) -> bool:
    query = (
        "select true from requests where chat_id = (select id from chats where key = %s) and reply is null"
    )
    return bool(await fetch_value(conn, query, [chat_key]))


async def unread_files(conn: Connection, chat_key: str) -> dict[int, list[Attachment]]:
    """By request."""
    query = """
        select id, attachments from requests
        where chat_id = (select id from chats where key = %s) and reply is null and attachments <> '[]'
    """
    return {
        id: [Attachment(**file) for file in files] for id, files in await fetch_rows(conn, query, [chat_key])
    }


async def set_attachments(conn: Connection, id: int, files: Sequence[Attachment]) -> None:
    query = "update requests set attachments = %s where id = %s"
    await conn.execute(query, [Jsonb([vars(file) for file in files]), id])


async def become_turn(conn: Connection, id: int, message_id: int) -> None:
    await conn.execute(
        "update requests set command = null, argument = '', message_id = %s where id = %s", [message_id, id]
    )


async def still_owed(conn: Connection, id: int, reply: Reply) -> bool:
    query = "select reply ->> 'markdown' = %s from requests where id = %s"
    return bool(await fetch_value(conn, query, [clean(reply.markdown), id]))


async def record_posted(conn: Connection, id: int, posted: Sequence[str]) -> bool:
    """False if the request is gone."""
    query = "update requests set posted = %s where id = %s returning true"
    return bool(await fetch_value(conn, query, [list(posted), id]))


async def record_failure(conn: Connection, id: int) -> None:
    await conn.execute("update requests set failures = failures + 1 where id = %s", [id])


async def complete(
    conn: Connection,
    id: int,
    posted: Sequence[str],
    stored: bool = False,
    then: Callable[[Step], Step] | None = None,
) -> bool:
    """Deletes the request, and with it a command's text. The posted ids let people reply to the answer.

    False if the request is gone, or is a turn whose `stored` reply was taken back while it was being sent.
    """
    done = Step(
        """done as (
            delete from requests where id = %(id)s and not (%(stored)s and reply is null and message_id is not null)
            returning id, chat_id, message_id
        ), joined as (
            delete from requests where id = any(array(select message_id from fragments where turn = (select id from done)))
        ), posted as (
            insert into platform_ids select done.chat_id, unnest(%(posted)s::text[]), reply.id, true
            from done, lateral (select id from messages where answers = done.message_id for key share) reply
            on conflict (chat_id, platform_id) do update set message_id = excluded.message_id
            where platform_ids.message_id is null
        )""",
        {"id": id, "posted": list(set(posted)), "stored": stored},
        gives="done",
    )
    # Reading `done` locks the request before its job, as /stop does.
    return bool(await run_steps(conn, done, *([then(done)] if then else []), select="from done"))


def _encode(reply: Reply) -> dict[str, Any]:
    file = reply.file and [reply.file.name, base64.b64encode(reply.file.content).decode()]
    buttons = [[[button.label, button.data] for button in row] for row in reply.buttons]
    return {"markdown": clean(reply.markdown), "buttons": buttons, "file": file}


def _decode(stored: dict[str, Any] | None) -> Reply | None:
    if stored is None:
        return None
    file = stored["file"] and File(stored["file"][0], base64.b64decode(stored["file"][1]))
    return Reply(stored["markdown"], [[Button(*button) for button in row] for row in stored["buttons"]], file)
