"""What a library is about and in which languages, so that a model can tell when and how to search it."""

from collections import Counter
from dataclasses import dataclass, field

from remembot.base.text import shorten
from remembot.db.pool import Connection, fetch_rows
from remembot.knowledge.notes import IS_A_NOTE
from remembot.people.audience import Audience
from remembot.search.terms import language_of

_SAMPLED, _NAMED = 12, 6
_LONGEST_TITLE = 60
_SAMPLE_CHARACTERS = 400
# Far enough in to be past a cover or a table of contents.
_SAMPLED_PASSAGE = 8


@dataclass(frozen=True)
class Overview:
    documents: int = 0
    languages: list[str] = field(default_factory=list)
    """By their English names, the commonest first."""
    titles: dict[int, str] = field(default_factory=dict)
    """Of the longest few, by id."""


async def overview_of(conn: Connection, audience: Audience) -> Overview:
    rows = await fetch_rows(
        conn,
        f"""
        select total, id, title, (
            select left(text, {_SAMPLE_CHARACTERS}) from passages
            where version_id = (select id from document_versions where document_id = longest.id)
            order by id offset least(longest.passages / 2, {_SAMPLED_PASSAGE}) limit 1
        ) from (
            select count(*) over () as total, id, coalesce(nullif(title, ''), name) as title, passages
            from documents d where {audience.documents("d")} and not ({IS_A_NOTE})
            order by passages desc, id limit {_SAMPLED}
        ) longest order by passages desc, id
        """,
        audience.params,
    )
    languages = Counter(language_of(sample or "") for *_, sample in rows)
    return Overview(
        rows[0][0] if rows else 0,
        [language for language, _ in languages.most_common() if language],
        {id: shorten(title, _LONGEST_TITLE) for _, id, title, _ in rows[:_NAMED]},
    )
