"""Short-term memory: the latest messages within a token budget, and a summary of those before."""

from datetime import datetime
from typing import NotRequired, TypedDict

from remembot.base.text import estimate_tokens, fit_tokens
from remembot.base.zones import Calendar
from remembot.db.pool import Connection, fetch_rows
from remembot.db.steps import Step, run_steps
from remembot.memory.checkpoints import drop_checkpoints
from remembot.transcript import segments
from remembot.transcript.messages import MESSAGE_COLUMNS, Message

MOST_ENTRIES = 60
_TOKENS_AROUND_AN_ENTRY = 8
# A full window is cut well back. Its start then stays put for some turns, which a model server's cache rewards.
_KEPT_WHEN_FULL = 0.7


class Entry(TypedDict):
    id: int
    turn: int
    sent_at: str
    author_id: int | None
    name: str | None
    """None for the bot."""
    text: str
    forwarded: bool
    written_at: NotRequired[str | None]


def entry(message: Message, tokens: int) -> Entry:
    return Entry(
        id=message.id,
        turn=message.turn,
        sent_at=message.sent_at.isoformat(),
        author_id=message.author_id,
        name=None if message.from_bot else message.author_name,
        text=fit_tokens(message.text, tokens // 2),
        forwarded=message.forwarded,
        written_at=message.written_at.isoformat() if message.written_at else None,
    )


def finding_newer(window: list[Entry], question: Message) -> Step:
    """What the transcript has between the window's end and the question, the latest first."""
    time, turn, id = max(((e["sent_at"], e["turn"], e["id"]) for e in window), default=("-infinity", 0, 0))
    return Step(
        f"""newer as (
            select {MESSAGE_COLUMNS} from messages m
            where chat_id = %(chat)s and (sent_at, turn, id) > (%(time)s::timestamptz, %(turn)s::bigint, %(id)s::bigint)
            and sent_at >= (select fresh_since from chats where id = %(chat)s)
            and turn > (select fresh_after from chats where id = %(chat)s) and turn < %(question)s
            order by sent_at desc, turn desc, id desc limit {MOST_ENTRIES + 1}
        )""",
        {"chat": question.chat_id, "question": question.id, "time": time, "turn": turn, "id": id},
        gives="newer",
    )


async def top_up(conn: Connection, window: list[Entry], question: Message, tokens: int) -> list[Entry]:
    newer = await run_steps(
        conn, finding_newer(window, question), select="* from newer order by sent_at, turn, id"
    )
    return window + [entry(Message(*row), tokens) for row in newer]


def trim(window: list[Entry], tokens: int) -> list[Entry]:
    """Drops the oldest turns whole."""
    sizes = [estimate_tokens(e["text"]) + _TOKENS_AROUND_AN_ENTRY for e in window]
    if sum(sizes) <= tokens and len(window) <= MOST_ENTRIES:
        return window
    size = sum(sizes)
    for start, first in enumerate(window):
        fits = size <= tokens * _KEPT_WHEN_FULL and len(window) - start <= MOST_ENTRIES * _KEPT_WHEN_FULL
        if first["name"] is not None and (fits or first["turn"] == window[-1]["turn"]):
            return window[start:]
        size -= sizes[start]
    return []


async def running_summary(
    conn: Connection, chat_id: int, first: Entry, tokens: int, calendar: Calendar
) -> tuple[str, list[int]]:
    """The latest summaries of what came before the window's `first` entry, and their segments."""
    rows = await fetch_rows(
        conn,
        """
        select s.id, s.last_at, s.summary from segments s join chats c on c.id = s.chat_id
        where c.id = %s and s.summary <> '' and (s.first_at, s.first_id) < (%s::timestamptz, %s::bigint)
        and s.first_id > c.fresh_after and s.first_at >= c.fresh_since
        order by s.last_at desc, s.id desc limit 12
        """,
        [chat_id, first["sent_at"], first["turn"]],
    )
    kept: dict[int, str] = {}
    for id, last_at, text in rows:
        summary = f"[{calendar.day(last_at)}] {text}"
        if kept and estimate_tokens(summary) > tokens:
            break
        kept[id] = fit_tokens(summary, tokens)
        tokens -= estimate_tokens(summary)
    return " ".join(reversed(kept.values())), list(kept)


async def start_afresh(conn: Connection, chat_id: int, *, after: int, since: datetime) -> None:
    await conn.execute(
        "update chats set fresh_after = %s, fresh_since = %s where id = %s", [after, since, chat_id]
    )
    await segments.cut(conn, chat_id, before=after)
    await drop_checkpoints(conn, [chat_id])
