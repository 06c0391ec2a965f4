"""SQL for searching a server's shared messages in bounded time, however many there are: the latest come first."""

from dataclasses import replace

from remembot.people.audience import Audience
from remembot.people.rooms import LAST_SHELF
from remembot.search.keywords import keyword_matches

# So many are compared by meaning. Older ones are found by their words.
NEWEST = 20_000
# Or rooms that the audience may not read could make it go through them all.
_MOST_PASSED = 5 * NEWEST

_FIRST = "(select first_shelf from rooms where id = (%(rooms)s::bigint[])[1])"
_OF_THE_SERVER = f"from message_vectors where shelf between {_FIRST} and {_FIRST} + {LAST_SHELF}"


def vectors_within_reach(audience: Audience) -> str:
    """A subquery of the rows that a search goes through one by one."""
    columns = "message_id, author_id, embedder_id, sketch"
    parts = [
        f"select {columns} from message_vectors v where {part}"
        for part in replace(audience, rooms=()).message_ranges("v")
    ]
    if audience.rooms:
        latest = (
            f"select {columns}, shared_in, chat_id {_OF_THE_SERVER} order by shelf desc limit {_MOST_PASSED}"
        )
        parts.append(f"(select {columns} from ({latest}) v where {audience.sifting('v')} limit {NEWEST})")
    return f"({' union all '.join(parts)})"


def message_matches(audience: Audience) -> str:
    """`keyword_matches` for messages. The index has 64 shelves to a key."""
    shared = f"""
        select message_id from generate_series(
            (select max(shelf) {_OF_THE_SERVER}) >> 6, (select min(shelf) {_OF_THE_SERVER}) >> 6, -1
        ) bay, lateral (
            select * from message_terms where shelf >> 6 = bay and shelf is not null and terms && variants::integer[] offset 0
        ) k where {audience.sifting("k")}
    """
    own = replace(audience, rooms=()).messages("k")
    return keyword_matches("message_terms", "message_id", own, shared if audience.rooms else "")
