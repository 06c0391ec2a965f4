"""One cheap look at what there is to read, which spares a turn the queries that could find nothing."""

from remembot.agent.state import Survey, Turn
from remembot.db.pool import Connection
from remembot.db.steps import Step, run_steps
from remembot.memory.window import Entry, finding_newer
from remembot.privacy.audience import Audience
from remembot.search.query import int_array
from remembot.usage.limits import Limits, spent_budget


async def survey(conn: Connection, turn: Turn, window: list[Entry], limits: Limits) -> Survey:
    audience = Audience.of(turn.asker)
    shown = int_array([turn.question.id, *(entry["id"] for entry in window)])
    searchable = Step(
        f"""searchable (memories, messages, documents) as (
            select exists (select from memories f where {audience.memories("f")}),
                exists (select from message_vectors v where v.chat_id = %(chat)s and message_id <> all(%(shown)s::bigint[]))
                or exists (
                    select from message_vectors v where {audience.messages("v")} and v.author_id = any(%(accounts)s)
                    and v.chat_id <> %(chat)s and %(private)s
                ),
                exists (select from documents d where {audience.documents("d")})
        )""",
        audience.params | {"shown": shown, "private": audience.private},
    )
    ((newer, memories, messages, documents, *today),) = await run_steps(
        conn,
        finding_newer(window, turn.question),
        searchable,
        limits.reckoning(turn.asker.accounts),
        select="exists (table newer), * from searchable, today",
    )
    return Survey(newer, memories, messages, documents, spent_budget(today))
