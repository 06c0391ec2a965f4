"""One cheap look at what there is to search, which spares a turn the searches that could find nothing."""

from dataclasses import dataclass

from remembot.db.pool import Connection, fetch_rows
from remembot.privacy.audience import Audience
from remembot.search.query import int_array


@dataclass(frozen=True)
class Survey:
    memories: bool
    messages: bool
    """Beyond those that the model is shown anyway."""
    documents: bool


async def survey(conn: Connection, audience: Audience, shown: list[int]) -> Survey:
    query = f"""
        select exists (select from memories f where {audience.memories("f")}),
            exists (select from message_vectors v where v.chat_id = %(chat)s and message_id <> all(%(shown)s::bigint[]))
            or exists (
                select from message_vectors v where {audience.messages("v")} and v.author_id = any(%(accounts)s)
                and v.chat_id <> %(chat)s and %(private)s
            ),
            exists (select from documents d where {audience.documents("d")})
    """
    params = audience.params | {"shown": int_array(shown), "private": audience.private}
    return Survey(*(await fetch_rows(conn, query, params))[0])
