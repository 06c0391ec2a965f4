"""/learn and /docs."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

from remembot.commands.buttons import button
from remembot.commands.definition import Call, Definition, Errand, Slow, Who
from remembot.contract import Reply
from remembot.db.pool import Connection
from remembot.knowledge import documents
from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.documents import Document, Home
from remembot.knowledge.ingest import Ingester, Outcome
from remembot.knowledge.naming import called
from remembot.knowledge.uploads import downloaded
from remembot.privacy.audience import Audience
from remembot.privacy.erase import erase
from remembot.privacy.selection import Selection
from remembot.text import as_number, inline
from remembot.wording import Words
from remembot.work.requests import ensure_open

_PAGE = 10
_OUTCOMES_SHOWN = 10
_URL_OR_OPTION = re.compile(
    r"""(?P<url>\b\w{1,10}://[^\s<>]+)|(?P<site>--site\b)"""
    r"""|--(?P<name>[\w-]+)(?:[=\s]+(?:"(?P<double>[^"]+)"|'(?P<single>[^']+)'|(?P<bare>\S+)))?"""
)


@dataclass(frozen=True)
class _Wish:
    urls: list[str]
    site: bool
    options: ReadOptions


def _read_wish(argument: str, defaults: ReadOptions) -> _Wish | None:
    """None for an option that is unknown or lacks its value. Other words are ignored, as in a caption."""
    argument = re.sub(r"—(?=[a-z])", "--", re.sub("[“”]", '"', argument))  # as phones retype them
    urls, site, chosen = [], False, dict[str, Any]()
    for found in _URL_OR_OPTION.finditer(argument):
        name, value = found["name"], found["double"] or found["single"] or found["bare"]
        if found["url"]:
            urls.append(found["url"])
        elif found["site"]:
            site = True
        elif name not in ("encoding", "delimiter", "columns", "jq") or not value:
            return None
        else:
            chosen[name] = (
                tuple(part.strip() for part in re.split("[,，]", value)) if name == "columns" else value
            )
    return _Wish(urls, site, replace(defaults, **chosen))


class DocumentCommands:
    def __init__(self, ingester: Ingester) -> None:
        self._ingester = ingester

    @property
    def definitions(self) -> list[Definition]:
        return [
            Definition(
                "learn", Slow(self.learn), Who.ADMINS, argument="url", takes_file=True, personal=False
            ),
            Definition("docs", docs, Who.ANYONE_KNOWN, argument="choice"),
        ]

    async def learn(self, errand: Errand) -> str:
        asker, say = errand.asker, Words(errand.asker.language)
        if not (wish := _read_wish(errand.argument, self._ingester.options)):
            return say("learn.usage")
        refusals, taken = [], list[str]()
        errand.on_progress(say("learn.reading"))
        async for outcome in self._take_in(errand, wish):
            if outcome.minor:
                continue
            name, result = inline(outcome.name, 120), outcome.result
            if isinstance(result, Refused):
                refusals.append(say("files.unread", name=name, reason=inline(result.explain(say), 500)))
            else:
                taken.append(say(f"learn.{result.outcome}", name=name, passages=result.document.passages))
            errand.on_progress(f"{say('learn.reading')} {len(taken)}")
        # What stops a site comes last, so the latest refusals are the ones to show.
        if not (lines := refusals[-_OUTCOMES_SHOWN:] + taken):
            return say("learn.usage")
        if len(refusals) + len(taken) > _OUTCOMES_SHOWN:
            lines[_OUTCOMES_SHOWN:] = [say("learn.totals", added=len(taken), refused=len(refusals))]
        where = (
            "private" if asker.private else "server" if asker.open else "channel" if asker.server else "group"
        )
        return "\n\n".join(lines + [say(f"learn.for.{where}")] * bool(taken))

    async def _take_in(self, errand: Errand, wish: _Wish) -> AsyncIterator[Outcome]:
        asker = errand.asker
        home = Home(asker.chat_id, asker.person_id, asker.open)

        async def still_wanted(conn: Connection) -> None:
            # The person's lock makes a /forget all either see this document or cancel this request.
            await conn.execute("select from people where id = %s for share", [asker.person_id])
            await ensure_open(conn, errand.request_id)

        add_file = partial(self._ingester.add_file, home, options=wish.options, before_commit=still_wanted)
        for file in errand.attachments:
            try:
                async with downloaded(errand.sender, file) as path:
                    result = await add_file(path, file.name, media_type=file.media_type)
            except Refused as refused:
                yield Outcome(file.name, refused)
            else:
                yield Outcome(file.name, result)
        for url in wish.urls:
            pages = self._ingester.add_url(
                home, url, site=wish.site, options=wish.options, before_commit=still_wanted
            )
            async with aclosing(pages):
                async for outcome in pages:
                    yield outcome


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
        f"{n}. {say('docs.attached' if d.message_id else 'docs.entry', name=inline(d.name, 100), date=f'{d.added_at:%Y-%m-%d}')}"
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
    await erase(call.conn, Selection(call.asker.accounts, documents=[matches[0].id]), before=call.request_id)
    return call.say("docs.removed", name=inline(matches[0].name))


def _may_remove(call: Call, document: Document) -> bool:
    return call.manages_chat or (
        document.message_id is not None and document.person_id in call.asker.accounts
    )
