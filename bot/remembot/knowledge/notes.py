"""Team notes: documents of one passage, typed in a chat."""

import hashlib
from collections.abc import AsyncGenerator, Collection, Sequence
from datetime import date

from remembot.base.text import shorten
from remembot.db.pool import Connection, fetch_rows, fetch_value
from remembot.knowledge.addition import Added, Hook, passage_terms
from remembot.knowledge.chunks import Chunk
from remembot.knowledge.documents import PASSAGES, Home, Passage, Source, load_passages
from remembot.knowledge.library import Library
from remembot.knowledge.versions import searched_text
from remembot.people.audience import Audience
from remembot.search.filler import telling_words
from remembot.search.query import int_array
from remembot.search.terms import index_terms

LONGEST_NOTE = 2000
_ORIGIN = "note:"
IS_A_NOTE = f"starts_with(d.origin, '{_ORIGIN}') and d.chat_id is not null"
_MOST_BESIDE = 2
_PASSAGES_COMPARED = 4
_LEAST_SHARE = 0.4


async def add_note(
    library: Library,
    home: Home,
    text: str,
    day: date,
    *,
    author_id: int | None,
    message_id: int | None,
    before_commit: Hook,
) -> Added:
    """An erase by `author_id`, or of `message_id`, reaches the note. They are for words taken from someone's message."""

    async def chunks() -> AsyncGenerator[Chunk]:
        yield Chunk(text, section=f"Team note of {day}")

    digest = hashlib.sha256(text.encode()).hexdigest()
    source = Source(
        _name(text), f"{_ORIGIN}{message_id or 0}:{digest}", digest, len(text), sender_id=author_id
    )
    return await library.add(home, source, chunks, before_commit=before_commit)


async def note_text(conn: Connection, id: int) -> str:
    return await fetch_value(conn, f"select p.text from {PASSAGES} where d.id = %s", [id]) or ""


async def reword_note(conn: Connection, id: int, text: str) -> None:
    """Its passage keeps its id, by which replies know it. Its vector goes with the old row, and is made again."""
    await conn.execute(
        "update documents set name = %s, size = %s where id = %s", [_name(text), len(text), id]
    )
    old = "delete from passages where version_id in (select id from document_versions where document_id = %s)"
    for *place, section in await fetch_rows(
        conn, f"{old} returning id, version_id, shelf, english, section", [id]
    ):
        await conn.execute(
            "insert into passages (id, version_id, shelf, english, section, text, terms, embedder_id)"
            " values (%s, %s, %s, %s, %s, %s, %s::integer[], 0)",
            [*place, section, text, int_array(passage_terms(searched_text(_name(text), "", section, text)))],
        )


def _name(text: str) -> str:
    return shorten(" ".join(text.split()), 60)


async def notes_from(conn: Connection, message_ids: Collection[int]) -> list[tuple[int, int, str]]:
    """The id of each note that was made of one of these, that message's id, and the note's text."""
    source = f"case when {IS_A_NOTE} then split_part(d.origin, ':', 2) end"
    query = f"""
        select d.id, ({source})::bigint, p.text from {PASSAGES}
        where {IS_A_NOTE} and {source} in (select unnest(%s::text[]))
    """
    return await fetch_rows(conn, query, [int_array(list(message_ids))])


async def with_notes(
    conn: Connection, audience: Audience, question: str, found: Sequence[Passage]
) -> list[Passage]:
    """Puts first the notes that speak of what the best passages do. One may correct them in words that the question lacks."""
    terms = set(index_terms(" ".join([question, *(passage.text for passage in found[:_PASSAGES_COMPARED])])))
    rows = await fetch_rows(
        conn,
        f"""
        select p.id, p.text from {PASSAGES}
        where {IS_A_NOTE} and {audience.documents("d")}
        order by cardinality(array(select unnest(p.terms) intersect select unnest(%(terms)s::integer[]))) desc, p.id desc limit 20
        """,
        audience.params | {"terms": int_array(list(terms))},
    )

    def bears_on_them(text: str) -> bool:
        own = set(index_terms(text)) if telling_words(text) else set()
        return len(own & terms) >= max(2, _LEAST_SHARE * len(own))

    chosen = [id for id, text in rows if bears_on_them(text)][:_MOST_BESIDE]
    notes = await load_passages(conn, audience, chosen) if chosen else []
    return list(dict.fromkeys([*found[:1], *notes, *found]))
