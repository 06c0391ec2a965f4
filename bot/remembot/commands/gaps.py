"""/gaps: the questions that the documents did not answer, and the button that reports one."""

from dataclasses import dataclass, field

from remembot.base.contract import Reply
from remembot.base.text import as_number, inline
from remembot.base.wording import Words
from remembot.commands.catchup import audience_for
from remembot.commands.definition import (
    MESSAGE_REFERENCE,
    Definition,
    Errand,
    Instant,
    LastStep,
    Slow,
    Who,
    button,
)
from remembot.db.pool import Connection, fetch, fetch_column, fetch_rows
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.terms import index_terms
from remembot.transcript.messages import MESSAGE_COLUMNS, Message
from remembot.transcript.whereabouts import ensure_unchanged, whereabouts

_MOST_QUESTIONS = 200
_SHOWN = 5
_ALIKE_IN_WORDS = 0.5
_ALIKE_IN_MEANING = 0.75


@dataclass
class _Gap:
    questions: list[Message] = field(default_factory=list)
    marked: int = 0
    answer: Message | None = None
    """What somebody replied to one of them."""


async def gaps(errand: Errand) -> LastStep:
    asker, say = errand.asker, Words(errand.asker.language)

    async def listed(conn: Connection) -> Reply | str:
        audience = await audience_for(conn, errand)
        if done := as_number(errand.argument):
            await _close(conn, audience, {done})
        if not (found := await _grouped(conn, audience)):
            return say("gaps.none")
        shown = found[:_SHOWN]
        await ensure_unchanged(conn, [m for gap in shown for m in (gap.questions[0], gap.answer) if m])
        places = await whereabouts(conn, errand.sender, [gap.questions[0].id for gap in shown])
        paragraphs, buttons = [say("gaps.heading", count=len(found))], []
        for number, gap in enumerate(shown, 1):
            question, row = gap.questions[0], []
            link = f" [↗]({place.link})" if (place := places[question.id]).link else ""
            counts = say("gaps.counts", asked=len(gap.questions), marked=gap.marked)
            paragraphs.append(f"**{number}.** {inline(question.text, 140)}{link} {counts}")
            if answer := gap.answer:
                paragraphs.append(
                    say("gaps.answered", name=inline(answer.author_name, 40), text=inline(answer.text, 140))
                )
                row = [
                    button(asker, say("gaps.note", number=number), "learn", f"{MESSAGE_REFERENCE}{answer.id}")
                ]
            buttons.append([*row, button(asker, say("gaps.done", number=number), "gaps", question.id)])
        return Reply("\n\n".join(paragraphs), buttons)

    return listed


async def _grouped(conn: Connection, audience: Audience) -> list[_Gap]:
    """The most asked first. Meaning is compared only in ASCII, since the default embedder finds all else alike."""
    rows = await fetch_rows(
        conn,
        f"""
        with recent as materialized (
            select {MESSAGE_COLUMNS}, g.marked, v.vector, v.embedder_id
            from gaps g join messages m on m.id = g.message_id left join message_vectors v on v.message_id = m.id
            where {audience.messages("m")} and not m.transient order by m.id desc limit {_MOST_QUESTIONS}
        )
        select {MESSAGE_COLUMNS}, marked, array(
            select id from recent other
            where case when other.embedder_id = m.embedder_id and m.text ~ '^[[:ascii:]]*$' then -(other.vector <#> m.vector) end >= {_ALIKE_IN_MEANING}
        ) from recent m order by id desc
        """,
        audience.params,
    )
    found: list[tuple[set[int], _Gap]] = []
    for *columns, marked, alike in rows:
        question = Message(*columns)
        terms = set(index_terms(question.text))
        same = (
            gap
            for first, gap in found
            if gap.questions[0].id in alike or len(terms & first) >= _ALIKE_IN_WORDS * len(terms | first) > 0
        )
        if not (gap := next(same, None)):
            found.append((terms, gap := _Gap()))
        gap.questions.append(question)
        gap.marked += marked
    ranked = sorted((gap for _, gap in found), key=lambda gap: -len(gap.questions) - gap.marked)
    for gap in ranked[:_SHOWN]:
        gap.answer = await _answer_to(conn, audience, gap.questions)
    return ranked


async def _answer_to(conn: Connection, audience: Audience, questions: list[Message]) -> Message | None:
    """The latest reply to one of them by someone else. In a post of its own, any message of theirs is that."""
    query = f"""
        select {MESSAGE_COLUMNS} from messages q join chats c on c.id = q.chat_id, lateral (
            select * from messages m where m.chat_id = q.chat_id and m.sent_at >= q.sent_at and m.author_id <> q.author_id
            and (m.reply_to = q.id or c.server is not null and c.parent is not null and m.reply_to is null)
            and not m.transient and {audience.messages("m")} order by m.sent_at limit 1
        ) m where q.id = any(%(ids)s) order by m.id desc limit 1
    """
    return next(
        iter(await fetch(conn, Message, query, audience.params | {"ids": [q.id for q in questions]})), None
    )


async def close_answered(conn: Connection, audience: Audience, answer: Message) -> None:
    """For a message that has become a note: the question that it replied to, or those of its thread."""
    questions = await fetch_column(
        conn,
        """
        select q.id from gaps g join messages q on q.id = g.message_id join chats c on c.id = q.chat_id where c.id = %(chat_id)s
        and (q.id in (%(reply_to)s, %(turn)s) or c.server is not null and c.parent is not null and q.sent_at <= %(sent_at)s)
        """,
        vars(answer),
    )
    await _close(conn, audience, set(questions))


async def _close(conn: Connection, audience: Audience, ids: set[int]) -> None:
    """With the questions that are like them."""
    groups = [{q.id for q in gap.questions} for gap in await _grouped(conn, audience)] if ids else []
    settled = [id for group in groups if group & ids for id in group]
    await conn.execute("delete from gaps where message_id = any(%s)", [settled])


async def unhelpful(conn: Connection, asker: Asker, argument: str) -> str:
    await conn.execute(
        """
        insert into gaps select id, true from messages where id = %s and author_id = %s and chat_id = %s
        on conflict (message_id) do update set marked = true
        """,
        [as_number(argument) or 0, asker.person_id, asker.chat_id],
    )
    return Words(asker.language)("gaps.thanks")


DEFINITIONS = [
    Definition("gaps", Slow(gaps), Who.ADMINS, reads_the_server=True),
    Definition("unhelpful", Instant(unhelpful), listed=False),
]
