"""Corrections that memory already knows of: one fact superseded another, and each has its source messages."""

from remembot.people.audience import Audience

# A fact that is often repeated has many sources, which say the same.
_SOURCES = 2
# Something that changes daily has a long history, and each of its messages would walk the rest of it.
_STEPS = 20


def replacements(ids: str, audience: Audience) -> str:
    """SQL for an array of pairs: a message in the array `ids`, and a source of the last fact to supersede one of its own.

    The audience may read both facts and the later message.
    """
    return f"""array(
        with recursive chain (stale, fact_id, later_id, step) as (
            select s.message_id, f.id, f.superseded_by, 1
            from (select * from memory_sources where message_id = any({ids}) offset 0) s,
                lateral (select * from memories where id = s.memory_id offset 0) f
            where f.superseded_by is not null and {audience.memories("f")}
            union all
            select stale, fact_id, (select superseded_by from memories where id = later_id), step + 1
            from chain where later_id is not null and step < {_STEPS}
        )
        select array[stale, source.id] from (
            select distinct on (stale, fact_id) stale, later_id
            from chain, lateral (select * from memories where id = later_id offset 0) f
            where {audience.memories("f")} order by stale, fact_id, step desc
        ) latest, lateral (
            select m.id from memory_sources s, lateral (select * from messages where id = s.message_id offset 0) m
            where s.memory_id = later_id and m.id <> stale and {audience.messages("m")}
            order by m.sent_at desc, m.id desc limit {_SOURCES}
        ) source
    )"""
