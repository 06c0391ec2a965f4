"""Calls that need a yes, from the question to their outcome. A row lasts until that has been answered from."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, fields, replace
from datetime import timedelta

from psycopg.types.json import Jsonb

from remembot.db.pool import Connection, fetch, fetch_rows, fetch_value
from remembot.outside.calls import Excerpt, Json, Outcome

LASTING = timedelta(minutes=10)
_EXCERPTS_KEPT = 60
ALL_ITS_TEXT = """(select string_agg(part #>> '{}', ' ') from jsonb_path_query(
    jsonb_build_array(arguments::jsonb, result), 'strict $.** ? (@.type() == "string" || @.type() == "number")'
) part)"""
"""SQL about a row of `outside_calls`."""


@dataclass(frozen=True)
class Proposal:
    tool: str
    title: str
    arguments: Json
    swayed: bool
    """The model had read a page or a result when it wrote this."""


@dataclass(frozen=True)
class Approval:
    id: int
    question_id: int
    route: dict[str, str]
    """That of the question."""
    tool: str
    title: str
    arguments: Json
    swayed: bool
    shown_before: int | None
    """A yes with a lower id was sent before the person could have seen the arguments."""
    started: bool
    result: Json | None

    @property
    def outcome(self) -> Outcome:
        assert self.result
        return Outcome(**{**self.result, "excerpts": [Excerpt(**each) for each in self.result["excerpts"]]})


async def propose(conn: Connection, request_id: int, proposal: Proposal) -> Approval:
    """For the request of a turn."""
    id = await fetch_value(
        conn,
        """
        insert into outside_calls (person_id, question_id, route, tool, title, arguments, swayed, expires_at)
        select person_id, message_id, route, %(tool)s, %(title)s, %(arguments)s::json, %(swayed)s, now() + %(lasting)s
        from requests where id = %(id)s returning id
        """,
        vars(proposal)
        | {
            "id": request_id,
            "lasting": LASTING,
            "arguments": json.dumps(proposal.arguments, ensure_ascii=False),
        },
    )
    (approval,) = await _select(conn, "id = %s", id)
    return approval


async def load(conn: Connection, person_id: int, id: int | None) -> Approval | None:
    return next(iter(await _select(conn, "id = %s and person_id = %s", id, person_id)), None)


async def mark_shown(conn: Connection, id: int, by_request: int) -> None:
    query = "update outside_calls set shown_by = %s, shown_before = nextval('arrivals'), expires_at = now() + %s where id = %s"
    await conn.execute(query, [by_request, LASTING, id])


async def never_shown(conn: Connection, request_id: int) -> None:
    """For a reply that could not be delivered."""
    await conn.execute("update outside_calls set shown_before = null where shown_by = %s", [request_id])


async def approve(conn: Connection, id: int, sent_by: int) -> None:
    query = "update outside_calls set sent_by = %s, expires_at = now() + %s where id = %s"
    await conn.execute(query, [sent_by, LASTING, id])


async def approved_for(conn: Connection, request_id: int) -> Approval | None:
    return next(iter(await _select(conn, "sent_by = %s", request_id)), None)


async def start(conn: Connection, id: int) -> bool:
    """True once, and only while the yes is fresh. Commit this before the call goes out."""
    query = "update outside_calls set started = true where id = %s and not started and expires_at > now() returning true"
    return bool(await fetch_value(conn, query, [id]))


async def finish(conn: Connection, id: int, outcome: Outcome) -> bool:
    """False if it has been erased."""
    whole = outcome.whole and len(outcome.excerpts) <= _EXCERPTS_KEPT
    kept = replace(outcome, excerpts=outcome.excerpts[:_EXCERPTS_KEPT], whole=whole)
    query = "update outside_calls set result = %s, expires_at = now() + %s where id = %s returning true"
    return bool(await fetch_value(conn, query, [Jsonb(asdict(kept)), LASTING, id]))


async def finished_for(conn: Connection, question_id: int) -> list[Approval]:
    return await _select(conn, "question_id = %s and result is not null", question_id)


async def drop_finished(conn: Connection, question_id: int) -> None:
    await conn.execute(
        "delete from outside_calls where question_id = %s and result is not null", [question_id]
    )


async def drop_unstarted(
    conn: Connection, accounts: list[int], chats: Collection[int], has_erased_words: Callable[[str], bool]
) -> None:
    """On an erase: all of the eraser's, since the model may have put the words another way, and others' that have them."""
    query = f"""
        select c.id, coalesce({ALL_ITS_TEXT}, '') from outside_calls c
        where not started and (select chat_id from messages where id = question_id) = any(%s::bigint[])
    """
    ids = [id for id, text in await fetch_rows(conn, query, [list(chats)]) if has_erased_words(text)]
    query = "delete from outside_calls where (person_id = any(%s) or id = any(%s::bigint[])) and not started"
    await conn.execute(query, [accounts, ids])


async def drop_lapsed(conn: Connection) -> None:
    """The calls for one question go together, and not while its asker is owed a reply."""
    await conn.execute(
        """
        delete from outside_calls c where not exists (select from requests where person_id = c.person_id)
        and not exists (select from outside_calls where question_id = c.question_id and expires_at > now())
        """
    )


async def _select(conn: Connection, condition: str, *params: object) -> list[Approval]:
    columns = ", ".join(field.name for field in fields(Approval))
    return await fetch(
        conn, Approval, f"select {columns} from outside_calls where {condition} order by id", params
    )
