"""Settles each new fact against the person's others, in the background."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

import regex

from remembot.db.pool import Connection, Pool, fetch_column, fetch_rows, fetch_value
from remembot.memory import records, verdicts
from remembot.memory.extraction import label
from remembot.memory.grounding import negates, specifics, support, wording
from remembot.memory.records import MEMORIES, MEMORY_COLUMNS, Memory
from remembot.memory.repeats import inherit, readable_wherever
from remembot.memory.verdicts import Verdict
from remembot.models.chat import ChatModel
from remembot.models.errors import ContextOverflow, ModelError
from remembot.people.asker import Asker, load_asker
from remembot.people.guard import ErasedMeanwhile, ensure_unerased
from remembot.search.dates import date_in

log = logging.getLogger(__name__)

T = TypeVar("T")

_PEOPLE_PER_TICK = 500
_SHORTLIST = 20
# These are compared whatever the model picks from the shortlist. With so few facts, there is no list.
_NEAREST = 1
_FEW = 2
_PARAPHRASE = 0.8
# An English-only embedder finds any two texts alike in a script that it cannot read.
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]")


@dataclass(frozen=True)
class _Held:
    fact: Memory
    said_at: datetime
    similarity: float
    """To the new fact."""


async def people_due(conn: Connection) -> list[int]:
    query = "select person_id from memories where reconcile_at <= now() order by reconcile_at limit %s"
    return list(dict.fromkeys(await fetch_column(conn, query, [_PEOPLE_PER_TICK])))


class Reconciler:
    def __init__(self, pool: Pool, model: ChatModel) -> None:
        self._pool = pool
        self._model = model

    async def reconcile(self, person_id: int) -> None:
        """One fact at a time, oldest first. If the model fails, the rest wait and stay in use meanwhile."""
        try:
            while True:
                try:
                    if not await self._step(person_id):
                        return
                except ErasedMeanwhile:
                    continue
        except ModelError as error:
            log.warning("Facts will be reconciled later: the model's failure was %s", error.reason)
            async with self._pool.connection() as conn:
                await conn.execute(
                    "update memories set reconcile_at = now() + interval '10 minutes'"
                    " where person_id = %s and reconcile_at is not null",
                    [person_id],
                )

    async def _step(self, person_id: int) -> bool:
        async with self._pool.connection() as conn:
            waiting = await fetch_rows(
                conn,
                """
                select id, person_id, chat_id from memories where reconcile_at is not null and person_id = any(array(
                    select q.id from people p join people q on q.id = p.id or q.link = p.link where p.id = %s
                )) order by said_at, id limit 1
                """,
                [person_id],
            )
            if not waiting:
                return False
            ((id, owner, chat_id),) = waiting
            # The counters are read before the text, so an erase that misses this text cannot go unnoticed.
            asker = await load_asker(conn, owner, chat_id)
            facts = await records.load(conn, [id])
        if facts and facts[0].requested:
            await self._label(asker, facts[0])
        async with self._pool.connection() as conn:
            held = await _shortlist(conn, asker, id) if asker.remembered else []
        if held and held[0].fact.id == id:
            new, *others = held
            for other in await self._worth_comparing(new, others):
                # In the order said, which for imported history is not the order learned.
                earlier, later = sorted((new, other), key=lambda each: (each.said_at, each.fact.id))
                verdict = await self._compare(earlier.fact, later.fact)
                if await self._settle(asker, earlier, later, verdict) == id:
                    break
        async with self._pool.connection() as conn:
            await conn.execute("update memories set reconcile_at = null where id = %s", [id])
        return True

    async def _label(self, asker: Asker, fact: Memory) -> None:
        note = fact.note
        if asker.remembered and not fact.topic:
            note = await _unless_unusable(label(self._model, note), note)
        date = note.date or date_in(fact.text, fact.learned_at, asker.calendar)
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            await records.reclassify(conn, fact.id, replace(note, date=date))

    async def _worth_comparing(self, new: _Held, others: list[_Held]) -> list[_Held]:
        if len(others) <= _FEW:
            return others
        asking = verdicts.related(self._model, new.fact.text, [other.fact.text for other in others])
        nearest = [n for n, other in enumerate(others[:_NEAREST]) if _nearness(new, other) >= 0.5]
        places = dict.fromkeys([*nearest, *await _unless_unusable(asking, [])])
        return [others[place] for place in places][: verdicts.MOST_RELATED]

    async def _compare(self, earlier: Memory, later: Memory) -> Verdict:
        if wording(earlier.text) == wording(later.text) and earlier.date == later.date:
            return "same"
        return await _unless_unusable(verdicts.compare(self._model, earlier.text, later.text), "different")

    async def _settle(self, asker: Asker, earlier: _Held, later: _Held, verdict: Verdict) -> int | None:
        """Returns the id of the fact that gave way."""
        if not (
            order := loser_and_winner(
                earlier.fact, later.fact, verdict, min(earlier.similarity, later.similarity)
            )
        ):
            return None
        async with self._pool.connection() as conn, conn.transaction():
            await ensure_unerased(conn, asker)
            current = {
                f.id: f for f in await _locked(conn, [fact.id for fact in order]) if not f.superseded_by
            }
            if len(current) < 2:
                return None
            loser, winner = (current[fact.id] for fact in order)
            await inherit(conn, winner, loser.note)
            if verdict == "same":
                await records.mark_said(conn, winner.id, later.said_at)
                if support(loser.text, winner.text) == 1 == support(winner.text, loser.text) and await _merge(
                    conn, loser, winner
                ):
                    return loser.id
                # What the winner corrected is now corrected for the loser's audience too.
                await records.redirect(conn, winner.id, loser.id)
            await conn.execute("update memories set superseded_by = %s where id = %s", [winner.id, loser.id])
            return loser.id


async def _unless_unusable(answer: Awaitable[T], otherwise: T) -> T:
    """Asking again would not help, and would hold up the facts behind this one."""
    try:
        return await answer
    except ModelError as error:
        if error.reason not in ("bad_output", "filtered") and not isinstance(error, ContextOverflow):
            raise
        return otherwise


async def _shortlist(conn: Connection, asker: Asker, id: int) -> list[_Held]:
    """The fact itself, and then the nearest of the person's settled ones, from every audience."""
    rows = await fetch_rows(
        conn,
        f"""
        select {MEMORY_COLUMNS}, f.said_at,
            case when f.id = new.id then 1 when f.embedder_id = new.embedder_id then coalesce(-(f.vector <#> new.vector), 0) else 0 end
        from {MEMORIES}, memories new
        where new.id = %s and f.person_id = any(%s) and f.segment_id is null and f.superseded_by is null
        and f.quoted_person is null and (f.reconcile_at is null or f.id = new.id) order by f.id <> new.id, f.id desc
        """,
        [id, asker.accounts],
    )
    held = [_Held(Memory(*fact), said_at, similarity) for *fact, said_at, similarity in rows]

    def rank() -> list[_Held]:
        # A change seldom shares a word with what it ends, but has its topic.
        topic = held[0].fact.topic
        return sorted(
            held[1:],
            key=lambda other: -_nearness(held[0], other) - 0.5 * bool(topic and topic == other.fact.topic),
        )

    return held[:1] + (await asyncio.to_thread(rank))[:_SHORTLIST] if held else []


def _nearness(new: _Held, other: _Held) -> float:
    readable = not _OTHER_SCRIPT.search(new.fact.text + other.fact.text)
    return support(new.fact.text, other.fact.text) / 2 + other.similarity * (1 if readable else 0.3)


def loser_and_winner(
    earlier: Memory, later: Memory, verdict: Verdict, similarity: float
) -> tuple[Memory, Memory] | None:
    """What code lets a verdict do. Of two that agree the fuller stays, and a requested one before an automatic one."""
    if verdict == "replaces":
        # An allergy that a model had wrongly retired would be no cheap mistake.
        guarded = earlier.note.vital and not (later.requested and later.note.vital)
        return None if guarded else (earlier, later)
    if verdict == "different" or negates(earlier.text) != negates(later.text):
        return None
    alike = similarity >= _PARAPHRASE and not _OTHER_SCRIPT.search(earlier.text + later.text)
    # A request was just answered with buttons for its fact, so that one stays if it can.
    for loser, winner in [(earlier, later), (later, earlier)][:: 1 if later.requested else -1]:
        names = iter(specifics(winner.text))
        covered, covering = support(loser.text, winner.text), support(winner.text, loser.text)
        if (
            (covered == 1 or (alike and covering < 1 and not loser.note.vital))
            and all(name in names for name in specifics(loser.text))
            and loser.date in ("", winner.date)
            and winner.requested >= loser.requested
        ):
            return loser, winner
    return None


async def _locked(conn: Connection, ids: list[int]) -> list[Memory]:
    await conn.execute("select from memories where id = any(%s) order by id for update", [ids])
    return await records.load(conn, ids)


async def _merge(conn: Connection, repeat: Memory, known: Memory) -> bool:
    """Leaves one fact with the sources of both, unless that would take something from somebody."""
    params = {"repeat": repeat.id, "known": known.id, "person": repeat.person_id}
    if repeat.requested or not await fetch_value(
        conn,
        f"select {readable_wherever('k', 'r')} from memories k, memories r where k.id = %(known)s and r.id = %(repeat)s",
        params,
    ):
        return False
    sources = await fetch_column(
        conn, "select message_id from memory_sources where memory_id = %(repeat)s", params
    )
    await records.add_sources(conn, known.id, sources)
    await records.redirect(conn, repeat.id, known.id)
    # An erase of the known fact must still find the replies that were given the repeat.
    await conn.execute(
        """
        update reply_sources set memories = array_replace(memories, %(repeat)s::bigint, %(known)s::bigint)
        where accounts && array[%(person)s::bigint] and %(repeat)s = any(memories)
        """,
        params,
    )
    await records.remove(conn, [repeat.id])
    return True
