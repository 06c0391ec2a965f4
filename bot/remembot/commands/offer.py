"""Asks a person, once and in private, whether to keep something that they said about health or money."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from remembot.base.contract import Reply
from remembot.base.text import as_number, inline
from remembot.base.wording import Words
from remembot.commands import confirmations
from remembot.commands.definition import Call, Definition, Who, button
from remembot.commands.remember import remembered
from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows
from remembot.jobs.queue import post
from remembot.memory import offers
from remembot.memory.records import Origin
from remembot.memory.repeats import keep
from remembot.people.asker import load_asker
from remembot.transcript import messages as transcript

# For so long /yes answers it, and no other is asked. Its buttons last.
_AWAITED = timedelta(days=1)

# Where the person `p` last spoke to the bot in private, on any of their accounts.
_PRIVATE_CHAT = """(
    select m.author_id, m.chat_id from people q join messages m on m.author_id = q.id join chats c on c.id = m.chat_id
    where (q.id = p.id or q.link = p.link) and c.private and c.lane is not null order by m.id desc limit 1
)"""
# With a question of ours open, a /yes could be taken for the answer to the wrong one.
_CAN_BE_ASKED = f"""
    people p, lateral {_PRIVATE_CHAT} dm where p.memory_on and not exists (
        select from confirmations where (person_id, chat_id) = (dm.author_id, dm.chat_id) and expires_at > now()
    )
"""


async def people_to_ask(conn: Connection) -> list[int]:
    waiting = "p.id = any(array(select person_id from offers where not asked))"
    return await fetch_column(conn, f"select p.id from {_CAN_BE_ASKED} and {waiting}")


async def ask(pool: Pool, person_id: int) -> None:
    async with pool.connection() as conn, conn.transaction():
        # Holds off their erases and commands.
        await conn.execute(
            "select from people p, people q where p.id = %s and (q.id = p.id or q.link = p.link) order by q.id for no key update of q",
            [person_id],
        )
        for author_id, chat_id in await fetch_rows(
            conn, f"select dm.* from {_CAN_BE_ASKED} and p.id = %s", [person_id]
        ):
            asker = await load_asker(conn, author_id, chat_id)
            if offer := await offers.waiting(conn, asker.accounts):
                say = Words(asker.language)
                await offers.mark_asked(conn, offer.id)
                pending = confirmations.Pending("offer", f"{offer.id} yes", datetime.now(UTC))
                await confirmations.hold(conn, asker, -offer.id, pending, _AWAITED)
                buttons = [
                    button(asker, say(f"confirm.{word}"), "offer", offer.id, word) for word in ("yes", "no")
                ]
                question = say("offer.question", text=inline(offer.note.text))
                await post(conn, asker, Reply(f"{question}\n\n{say('confirm.how')}", [buttons]))


async def answer(call: Call) -> Reply | str:
    conn, (number, _, word) = call.conn, call.argument.partition(" ")
    id = as_number(number) or 0
    await confirmations.take(conn, call.asker.person_id, call.asker.chat_id, -id)
    if not call.audience.private or not (offer := await offers.load(conn, call.asker.accounts, id)):
        return call.say("memories.gone")
    if word != "yes":
        return call.say("offer.declined")
    if not call.asker.memory_on:
        return call.say("memory.is_off")
    (said,) = await transcript.load(conn, [offer.message_id])
    assert said.author_id
    fact_id = await keep(
        conn,
        await load_asker(conn, said.author_id, said.chat_id),
        replace(offer.note, requested=True),
        Origin(said.sent_at, open=False, messages=[said.id]),
        await call.services.vectors.for_storing(offer.note.text),
    )
    await offers.remove(conn, offer.id)
    return await remembered(call, fact_id)


DEFINITIONS = [Definition("offer", answer, Who.ANYONE_KNOWN, listed=False, confirmed=answer)]
