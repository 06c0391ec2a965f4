"""/docs."""

from math import ceil

from remembot.base.contract import Reply
from remembot.base.text import as_number, inline
from remembot.commands.definition import Call, Definition, Who, button
from remembot.erase.erase import erase
from remembot.erase.selection import Selection
from remembot.knowledge import documents
from remembot.knowledge.documents import Document
from remembot.knowledge.names import called
from remembot.people.audience import Audience

_PAGE = 10


async def docs(call: Call) -> Reply | str:
    # The chat's documents, even in an ephemeral reply: they are what its admins manage.
    readable = await documents.readable(call.conn, Audience.of(call.asker))
    own = [document for document in reversed(readable) if document.chat_id is not None]
    action, _, name = call.argument.partition(" ")
    if action.lower() == "remove":
        return await _remove(call, own, name.strip())
    say = call.say
    shared = [say("docs.shared", count=len(readable) - len(own))] * (len(readable) > len(own))
    if not own:
        return "\n\n".join([say("docs.none"), *shared])
    pages = ceil(len(own) / _PAGE)
    page = min(as_number(action) or 1, pages)
    shown = list(enumerate(own, 1))[(page - 1) * _PAGE :][:_PAGE]
    lines = [
        f"{n}. {say('docs.attached' if d.message_id else 'docs.entry', name=inline(d.name, 100), date=call.asker.calendar.write_day(d.added_at))}"
        for n, d in shown
    ]
    removals = [
        button(call.asker, say("docs.remove", number=n), "docs", f"remove #{d.id}")
        for n, d in shown
        if _may_remove(call, d)
    ]
    turns = [
        button(call.asker, say(f"memories.{label}"), "docs", target)
        for label, target in (("previous", page - 1), ("next", page + 1))
        if 1 <= target <= pages
    ]
    text = "\n\n".join([say("docs.heading", count=len(own)), "\n".join(lines), *shared])
    return Reply(text, [row for row in (removals[:5], removals[5:], turns) if row])


async def _remove(call: Call, own: list[Document], name: str) -> str:
    matches = [d for d in own if name == f"#{d.id}"] or called(own, name)
    if len(matches) != 1:
        return call.say("docs.ambiguous" if matches else "docs.no_match")
    if not _may_remove(call, matches[0]):
        return call.say("admins_only")
    await erase(call.conn, Selection(call.asker.accounts, documents=matches), before=call.request_id)
    return call.say("docs.removed", name=inline(matches[0].name))


def _may_remove(call: Call, document: Document) -> bool:
    own = not {document.person_id, document.sender_id}.isdisjoint(call.asker.accounts)
    return call.manages_chat or (own and document.message_id is not None)


DEFINITIONS = [Definition("docs", docs, Who.ANYONE_KNOWN, argument="choice")]
