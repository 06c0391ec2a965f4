"""/learn."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from remembot.base.contract import Button
from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.commands.definition import Definition, Errand, Slow, Who, apart, button
from remembot.commands.note import note, readers
from remembot.db.pool import Connection
from remembot.jobs.requests import ensure_open
from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.documents import Home
from remembot.knowledge.names import unread_lines
from remembot.knowledge.sources.ingester import Outcome, Sent
from remembot.knowledge.sources.uploads import downloaded
from remembot.outside.links import links_to_read, with_scheme
from remembot.people.asker import Asker
from remembot.people.audience import Audience
from remembot.search.terms import located_words
from remembot.transcript import messages as transcript
from remembot.transcript.fragments import fragments_of

_LINKS_REFERENCE = "links:"
_OUTCOMES_SHOWN = 10
_WORDS_BESIDE_AN_ADDRESS = 4
_BARE_ADDRESS = re.compile(r"[\w-]{1,63}\.[a-z]\S*", re.ASCII)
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


def _is_a_note(argument: str) -> bool:
    """A few words beside an address only say what to do with it."""
    words = _URL_OR_OPTION.sub(" ", argument).strip()
    if _BARE_ADDRESS.fullmatch(words):
        return False
    return bool(words) and ("://" not in argument or len(located_words(words)) > _WORDS_BESIDE_AN_ADDRESS)


def keep_button(asker: Asker, question_id: int) -> Button:
    """For the links in a question, which a button has no room to hold."""
    label = Words(asker.language)("outside.keep")
    return apart(button(asker, label, "learn", f"{_LINKS_REFERENCE}{question_id}"))


async def _links_in(errand: Errand, message_id: int) -> list[str]:
    async with errand.services.pool.connection() as conn:
        ids = [*(message.id for message in await fragments_of(conn, message_id)), message_id]
        said = await transcript.load_readable(conn, Audience.of(errand.asker), ids)
    typed = "\n".join(message.text for message in said if not message.forwarded)
    return [with_scheme(address) for address in links_to_read(typed)]


async def learn(errand: Errand) -> str:
    asker, say = errand.asker, Words(errand.asker.language)
    if pointed := re.fullmatch(rf"{_LINKS_REFERENCE}([0-9]{{1,18}})", errand.argument):
        if not (links := await _links_in(errand, int(pointed[1]))):
            return say("outside.link_gone")
        errand = replace(errand, argument=" ".join(links))
    if not errand.attachments and _is_a_note(errand.argument):
        return await note(errand)
    if not (wish := _read_wish(errand.argument, errand.services.ingester.options)):
        return say("learn.usage")
    refused, taken = list[tuple[str, str]](), list[str]()
    errand.on_progress(say("learn.reading"))
    async for outcome in _take_in(errand, wish):
        if outcome.minor:
            continue
        name, result = inline(outcome.name, 120), outcome.result
        if isinstance(result, DocumentRefused):
            refused.append((outcome.name, inline(result.explain(say), 500)))
        else:
            line = say(f"learn.{result.outcome}", name=name, passages=result.document.passages)
            if unread := result.document.explain_unread(say):
                taken.insert(0, f"{line} {inline(unread, 1000)}")  # ahead of those that a total stands for
            else:
                taken.append(line)
        errand.on_progress(f"{say('learn.reading')} {len(taken)}")
    refusals = list(dict.fromkeys(line for _, line in unread_lines(say, refused)))
    # What stops a site comes last, so the latest refusals are the ones to show.
    if not (lines := refusals[-_OUTCOMES_SHOWN:] + taken):
        return say("learn.usage")
    if len(refusals) + len(taken) > _OUTCOMES_SHOWN:
        lines[_OUTCOMES_SHOWN:] = [say("learn.totals", added=len(taken), refused=len(refused))]
    return "\n\n".join(lines + [say(f"learn.for.{readers(asker)}")] * bool(taken))


async def _take_in(errand: Errand, wish: _Wish) -> AsyncIterator[Outcome]:
    asker = errand.asker
    home = Home(asker.chat_id, asker.person_id, asker.open, request_id=errand.request_id)

    async def still_wanted(conn: Connection) -> None:
        # The person's lock makes a /forget all either see this document or cancel this request.
        await conn.execute("select from people where id = %s for share", [asker.person_id])
        await ensure_open(conn, errand.request_id)

    add_file = partial(
        errand.services.ingester.add_file, home, options=wish.options, before_commit=still_wanted
    )
    for file in errand.attachments:
        try:
            async with downloaded(errand.sender, file) as path:
                result = await add_file(path, file.name, media_type=file.media_type, sent=Sent(file))
        except DocumentRefused as refused:
            yield Outcome(file.name, refused)
        else:
            yield Outcome(file.name, result)
    for url in wish.urls:
        pages = errand.services.ingester.add_url(
            home, url, site=wish.site, options=wish.options, before_commit=still_wanted
        )
        async with aclosing(pages):
            async for outcome in pages:
                yield outcome


DEFINITIONS = [
    Definition(
        "learn", Slow(learn), Who.ADMINS, argument="text", takes_file=True, takes_reply=True, personal=False
    )
]
