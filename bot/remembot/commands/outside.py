"""A call that needs a yes: it is shown, sent once beside the chat, and then its question is answered again."""

from dataclasses import replace
from datetime import UTC, datetime

from remembot.base.contract import Chat, Command, Reply
from remembot.base.text import as_number, inline
from remembot.base.wording import Words
from remembot.commands import confirmations
from remembot.commands.confirmations import Pending
from remembot.commands.conversation import answer_again
from remembot.commands.definition import Call, Definition, Errand, LastStep, Slow, apart, button
from remembot.db.pool import Connection, fetch_value
from remembot.jobs import requests
from remembot.jobs.queue import enqueue, post
from remembot.outside import approvals
from remembot.outside.approvals import Approval, Proposal
from remembot.outside.calls import Occasion, Outcome, spelled_out
from remembot.people.asker import Asker
from remembot.transcript import messages as transcript


async def ask(conn: Connection, asker: Asker, request_id: int, proposal: Proposal) -> None:
    """In a message of its own, where nothing that the model wrote can hide or imitate part of it."""
    await requests.ensure_open(conn, request_id)
    approval = await approvals.propose(conn, request_id, proposal)
    await _await_a_yes(conn, asker, approval)
    if asker.server:
        await post(conn, asker, _pointer(asker, approval))
    else:
        await approvals.mark_shown(conn, approval.id, await post(conn, asker, _question(asker, approval)))


async def show(call: Call) -> Reply | str:
    asker, id = call.asker, as_number(call.argument) or 0
    awaited = await confirmations.take(call.conn, asker.person_id, asker.chat_id, id)
    if awaited and (approval := await approvals.load(call.conn, asker.person_id, id)):
        return await _shown(call, approval)
    return call.say("confirm.nothing", minutes=confirmations.MINUTES)


async def approve(call: Call) -> Reply | str:
    conn, asker = call.conn, call.asker
    approval = await approvals.load(conn, asker.person_id, as_number(call.argument))
    # /yes is everyone's right, and this is not.
    chat = Chat(asker.chat_key, asker.private, asker.parent, asker.server)
    if not (approval and await call.services.access.allows(conn, asker.person_key, chat)):
        return call.say("confirm.nothing", minutes=confirmations.MINUTES)
    if not approval.shown_before or call.request_id < approval.shown_before:
        return await _shown(call, approval)
    sending = await enqueue(
        conn, asker, requests.adding_unasked(asker, Command("send_call"), {}), line="aside"
    )
    await approvals.approve(conn, approval.id, sending)
    return f"{call.say('outside.sending', tool=inline(approval.title))}\n\n{_arguments(approval)}"


async def send(errand: Errand) -> str | LastStep:
    asker, say = errand.asker, Words(errand.asker.language)
    async with errand.services.pool.connection() as conn:
        approval = await approvals.approved_for(conn, errand.request_id)
        asked = await transcript.load(conn, [approval.question_id]) if approval else []
    if not (approval and asked):
        return say("outside.erased")
    outcome = await _once(errand, approval, Occasion(asker, asked[0].text, approved=True))
    if not outcome.problem:
        done = say("outside.sent", tool=inline(approval.title))
        outcome = replace(outcome, remark=f"{done} {outcome.remark}".strip())

    async def hand_over(conn: Connection) -> str | None:
        await requests.ensure_open(conn, errand.request_id)
        if not await approvals.finish(conn, approval.id, outcome):
            return outcome.remark
        resuming = Command("resume_call", str(approval.id))
        await enqueue(conn, asker, requests.adding_unasked(asker, resuming, approval.route))
        return None

    return hand_over


async def _once(errand: Errand, approval: Approval, occasion: Occasion) -> Outcome:
    problem = "outside.unknown"
    if not approval.started:
        tools = await errand.services.outside.tools_for(errand.asker)
        problem = "outside.unavailable"
        if tool := next((tool for tool in tools if tool.name == approval.tool), None):
            async with errand.services.pool.connection() as conn:
                started, problem = await approvals.start(conn, approval.id), "outside.lapsed"
            if started:
                return await tool.run(approval.arguments, occasion)
    return Outcome.failed(occasion.say, approval.title, occasion.say(problem))


async def resume(call: Call) -> str | None:
    approval = await approvals.load(call.conn, call.asker.person_id, as_number(call.argument))
    here = "select true from messages where id = %s and chat_id = %s"
    if not (
        approval
        and approval.result
        and await fetch_value(call.conn, here, [approval.question_id, call.asker.chat_id])
    ):
        return call.say("outside.erased")
    await answer_again(call, approval.question_id)
    return None


async def _await_a_yes(conn: Connection, asker: Asker, approval: Approval) -> None:
    pending = Pending("show_call", str(approval.id), datetime.now(UTC))
    await confirmations.hold(conn, asker, approval.id, pending, approvals.LASTING)


async def _shown(call: Call, approval: Approval) -> Reply:
    await _await_a_yes(call.conn, call.asker, approval)
    if call.asker.server and not call.ephemeral:
        return _pointer(call.asker, approval)
    await approvals.mark_shown(call.conn, approval.id, call.request_id)
    return _question(call.asker, approval)


def _pointer(asker: Asker, approval: Approval) -> Reply:
    """On a server, only the reply to a press or a command can be for one person's eyes."""
    say = Words(asker.language)
    review = apart(button(asker, say("outside.review"), "show_call", approval.id))
    return Reply(say("outside.pointer", tool=inline(approval.title)), [[review]])


def _question(asker: Asker, approval: Approval) -> Reply:
    say = Words(asker.language)
    lines = [say("outside.question", tool=inline(approval.title)), _arguments(approval)]
    lines += [say("outside.swayed")] * approval.swayed
    buttons = [button(asker, say(f"confirm.{answer}"), answer, approval.id) for answer in ("yes", "no")]
    return Reply("\n\n".join([*lines, say("confirm.how")]), [buttons])


def _arguments(approval: Approval) -> str:
    """No line of JSON begins with a backtick, so none ends the block."""
    return f"```json\n{spelled_out(approval.arguments)}\n```"


DEFINITIONS = [
    Definition("show_call", show, listed=False, confirmed=approve),
    Definition("send_call", Slow(send), listed=False),
    Definition("resume_call", resume, listed=False),
]
