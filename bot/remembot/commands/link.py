"""/link and /unlink. A link changes only who may read: every memory stays with the account that made it."""

import secrets
from dataclasses import dataclass, replace

from remembot.base.contract import Reply
from remembot.base.wording import Words
from remembot.commands import confirmations
from remembot.commands.definition import Call, Definition, Who
from remembot.db.pool import fetch
from remembot.jobs.queue import post
from remembot.people.access import digest
from remembot.people.asker import load_asker
from remembot.people.guard import invalidate_people
from remembot.reminders.records import follow_zones

_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that look alike
_OFFER = "person_id, offered_in, claimant_id, claimed_in, agreed"


@dataclass(frozen=True)
class _Offer:
    person_id: int
    offered_in: int
    claimant_id: int
    claimed_in: int
    agreed: list[int]


async def link(call: Call) -> Reply | str:
    code = digest("".join(filter(str.isalnum, call.argument.upper())))
    if not call.asker.private:
        await call.conn.execute("delete from link_offers where digest = %s", [code])
        return call.say("link.private_only")
    if not call.argument:
        return await _offer(call)
    query = f"select {_OFFER} from link_offers where digest = %s and claimant_id is null and expires_at > now() for update"
    if not (offers := await fetch(call.conn, _Offer, query, [code])):
        return call.say("link.bad_code")
    offerer = await load_asker(call.conn, offers[0].person_id, offers[0].offered_in)
    if offerer.person_id in call.asker.accounts:
        return call.say("link.same_account")
    await call.conn.execute(
        "update link_offers set claimant_id = %s, claimed_in = %s, expires_at = now() + make_interval(mins => %s)"
        " where digest = %s",
        [call.asker.person_id, call.asker.chat_id, confirmations.MINUTES, code],
    )
    here = replace(call, argument=code)
    there = replace(here, asker=offerer)
    question = await confirmations.ask(there, "link", there.say("link.question", other=call.asker.person_key))
    await post(call.conn, offerer, question)
    return await confirmations.ask(here, "link", call.say("link.question", other=offerer.person_key))


async def agree(call: Call) -> str:
    query = f"update link_offers set agreed = agreed || %s::bigint where digest = %s and expires_at > now() returning {_OFFER}"
    if not (offers := await fetch(call.conn, _Offer, query, [call.asker.person_id, call.argument])):
        return call.say("link.lapsed")
    (offer,) = offers
    sides = {offer.person_id: offer.offered_in, offer.claimant_id: offer.claimed_in}
    if set(offer.agreed) != sides.keys():
        return call.say("link.waiting")
    await call.conn.execute("delete from link_offers where digest = %s", [call.argument])
    await call.conn.execute(
        """
        update people set link = (select nextval('arrivals')),
            memory_on = (select bool_and(memory_on) from people where id = any(%(ids)s)),
            zone = coalesce(zone, (select min(zone) from people where id = any(%(ids)s))),
            chosen_language = coalesce(chosen_language, (select min(chosen_language) from people where id = any(%(ids)s)))
        where id = any(%(ids)s)
        """,
        {"ids": await invalidate_people(call.conn, list(sides))},
    )
    await follow_zones(call.conn, list(sides))
    del sides[call.asker.person_id]
    other = await load_asker(call.conn, *sides.popitem())
    await post(call.conn, other, Reply(Words(other.language)("link.done")))
    return call.say("link.done")


async def _offer(call: Call) -> str:
    code = "".join(secrets.choice(_ALPHABET) for _ in range(10))
    await call.conn.execute("delete from link_offers where person_id = %s", [call.asker.person_id])
    await call.conn.execute(
        "insert into link_offers values (%s, %s, %s, now() + make_interval(mins => %s))",
        [call.asker.person_id, call.asker.chat_id, digest(code), confirmations.MINUTES],
    )
    return call.say("link.code", code=f"{code[:5]}-{code[5:]}", minutes=confirmations.MINUTES)


async def unlink(call: Call) -> str:
    asker = call.asker
    if len(asker.accounts) == 1:
        return call.say("link.not_linked")
    await invalidate_people(call.conn, asker.accounts)
    await call.conn.execute("update people set link = null where id = %s", [asker.person_id])
    # Otherwise erasing a fact on one side would take its earlier version from the other.
    await call.conn.execute(
        """
        update memories old set superseded_by = null from memories new
        where new.id = old.superseded_by and old.person_id = any(%(accounts)s)
        and (old.person_id = %(leaving)s) <> (new.person_id = %(leaving)s)
        """,
        {"accounts": asker.accounts, "leaving": asker.person_id},
    )
    return call.say("link.unlinked")


DEFINITIONS = [
    Definition("link", link, argument="code", needs_identity=True, confirmed=agree),
    Definition("unlink", unlink, Who.ANYONE_KNOWN, needs_identity=True),
]
