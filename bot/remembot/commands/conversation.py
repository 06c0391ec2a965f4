"""Commands about the conversation itself."""

from remembot.commands.definition import Call, Definition, Who
from remembot.db.pool import fetch_rows, fetch_value
from remembot.erase.departure import drop_transient
from remembot.erase.erase import withdraw_answer
from remembot.jobs.requests import become_turn, set_attachments
from remembot.memory.checkpoints import drop_checkpoints
from remembot.memory.window import start_afresh
from remembot.transcript.pictures import pictures_of


async def start(call: Call) -> str:
    return call.say("start.greeting")


async def new(call: Call) -> str:
    await start_afresh(call.conn, call.asker.chat_id, after=call.request_id, since=call.sent_at)
    await drop_transient(call.conn, call.asker.chat_id, before=call.request_id)
    return call.say("new.done")


async def retry(call: Call) -> str | None:
    """Removes the answer to the person's last message here, and becomes a request to answer it again."""
    rows = await fetch_rows(
        call.conn,
        """
        select m.id from messages m join chats c on c.id = m.chat_id left join messages reply on reply.answers = m.id
        where m.chat_id = %s and m.author_id = %s and m.id > c.fresh_after and m.id < %s
        and (reply.id is not null or m.transient or m.waiting_since is not null or m.segment_id is not null)
        order by m.sent_at desc, m.id desc limit 1
        """,
        [call.asker.chat_id, call.asker.person_id, call.request_id],
    )
    if not rows:
        return call.say("retry.nothing")
    await answer_again(call, rows[0][0])
    return None


async def answer_again(call: Call, question_id: int) -> None:
    if reply_id := await fetch_value(call.conn, "select id from messages where answers = %s", [question_id]):
        await withdraw_answer(call.conn, call.asker.chat_id, reply_id)
    await drop_checkpoints(call.conn, [call.asker.chat_id])
    await become_turn(call.conn, call.request_id, question_id)
    await set_attachments(call.conn, call.request_id, await pictures_of(call.conn, question_id))


async def ask_without_a_question(call: Call) -> str:
    return call.say("ask.usage")


async def stop_with_nothing_running(call: Call) -> str:
    return call.say("stop.nothing")


# Intake makes a message of /ask and acts on /stop itself, since neither may wait in the queue as a command.
DEFINITIONS = [
    Definition(
        "ask",
        ask_without_a_question,
        argument="question",
        argument_required=True,
        personal=False,
        takes_file=True,
    ),
    Definition("stop", stop_with_nothing_running),
    Definition("retry", retry, personal=False),
    Definition("new", new, Who.ADMINS, personal=False),
    Definition("start", start),
]
