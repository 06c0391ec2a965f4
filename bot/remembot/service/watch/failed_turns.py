"""The requests that got a notice, or nothing, instead of an answer: who, when and why, but never the text."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from remembot.base import metrics
from remembot.db.pool import Connection, fetch, fetch_value
from remembot.jobs.requests import Request
from remembot.people.limits import EACH_PERSON, TOTAL

KEPT = timedelta(days=7)
SET_ASIDE, UNDELIVERABLE = "set_aside", "undeliverable"

# The reasons that are no model's, and so bring no cause of their own.
CAUSES = {
    "unset": "no model is set; run remembot setup",
    EACH_PERSON: "their budget for the day was spent; raise it on the People page",
    TOTAL: "the total budget for the day was spent; raise it on the People page",
    SET_ASIDE: "a request was set aside after repeated errors or crashes; the log has them under its id",
    UNDELIVERABLE: "the platform would not take the reply; check that the bot is not blocked and may post there",
    "bad_output": "the model gave no usable answer; try another REMEMBOT_MODEL",
}

for _reason in (*CAUSES, "unreachable", "refused", "busy", "filtered"):
    metrics.FAILED_TURNS.labels(_reason)  # A rate needs a series that starts at zero.


@dataclass(frozen=True)
class FailedTurn:
    request_id: int
    person: str
    chat: str
    failed_at: datetime
    reason: str
    cause: str


async def record(conn: Connection, request: Request, reason: str, cause: str = "") -> None:
    """The first cause stands."""
    query = """
        insert into failed_turns (request_id, chat_id, person_id, reason, cause)
        select %s, id, %s, %s, %s from chats where id = %s on conflict do nothing returning true
    """
    asker, cause = request.asker, cause if cause not in ("", reason) else CAUSES.get(reason, reason)
    if await fetch_value(conn, query, [request.id, asker.person_id, reason, cause, asker.chat_id]):
        metrics.FAILED_TURNS.labels(reason).inc()


async def latest(conn: Connection, limit: int) -> list[FailedTurn]:
    query = """
        select request_id, p.key as person, c.key as chat, failed_at, reason, cause
        from failed_turns join people p on p.id = person_id join chats c on c.id = chat_id
        order by failed_at desc limit %s
    """
    return await fetch(conn, FailedTurn, query, [limit])


async def count(conn: Connection, within: timedelta = KEPT) -> int:
    return int(
        await fetch_value(conn, "select count(*) from failed_turns where failed_at > now() - %s", [within])
    )


async def drop_old(conn: Connection) -> None:
    await conn.execute("delete from failed_turns where failed_at < now() - %s", [KEPT])
