"""A restore must not bring back what was erased after its backup was made.

The restore's own transaction carries the marks over and lists what they name. Erasing that is a second step,
which every process finishes before it does anything else.
"""

from collections import defaultdict

from remembot.db.backup.restore import Carryover
from remembot.db.pool import Connection, fetch_column, fetch_rows
from remembot.erase import marks
from remembot.erase.erase import erase
from remembot.erase.marks import DOCUMENT, MEMORY, MESSAGE, REWORDED_FACT, REWORDED_MESSAGE, SUMMARY
from remembot.erase.selection import Selection
from remembot.knowledge import documents
from remembot.knowledge.sources import table as sources
from remembot.memory import records
from remembot.transcript import messages as transcript

_FACT_TEXT = "(select value ->> 'text' from store where (prefix, key) = (it.namespace, it.key))"

# Each with its columns, and the query that fills it from the installation that is being replaced.
_CARRIED = {
    "old_marks (mark bigint primary key)": "select mark from erased",
    "old_texts (mark bigint primary key, text text)": f"""
        select mark, text from messages it join erased on mark = {REWORDED_MESSAGE.mark}
        union all select mark, {_FACT_TEXT} from memories it join erased on mark = {REWORDED_FACT.mark}
    """,
    "old_facts (mark bigint primary key)": f"select {MEMORY.mark} from memories it",
    "old_people (key text, memory_on boolean, forgotten_before timestamptz)": """
        select key, memory_on, forgotten_before from people where not memory_on or forgotten_before > '-infinity'
    """,
    "old_ids (key text, private boolean, parent text, server text, platform_id text)": f"""
        select key, private, parent, server, platform_id from platform_ids seen join chats c on c.id = seen.chat_id
        where message_id is null and exists (select from erased where mark = {marks.heard("seen.chat_id", "platform_id")})
    """,
    "old_chats (key text, left_at timestamptz)": "select key, left_at from chats where left_at is not null",
    "old_accounts (lane text, account text, number integer)": "select lane, account, number from bot_accounts",
    "old_withheld (key text, since timestamptz)": "select key, withheld_before from people where withheld_before is not null",
    "old_unshared (key text)": "select key from rooms where shared_since is null",
    "old_reminders (mark bigint, chat text, lane text, private boolean, text text, draft jsonb, wall timestamp, zone text, due_at timestamptz, repeat jsonb, snoozed_until timestamptz)": """
        select mark, c.key, c.lane, r.private, text, draft, wall, zone, due_at, repeat, snoozed_until
        from reminders r join chats c on c.id = r.chat_id
    """,
    "old_origins (origin text, root text)": "select origin, root from removed_origins",
}


def _is_marked(mark: str) -> str:
    return f"exists (select from old_marks where mark = {mark})"


def _forgotten(person_id: str, time: str) -> str:
    return f"{time} < (select forgotten_before from people where id = {person_id})"


def _owing(kind: marks.Kind, condition: str = "false") -> str:
    return f"""
        insert into owed_erases select '{kind.name}', it.id, (select text from old_texts where mark = {kind.mark})
        from {kind.table} it where {_is_marked(kind.mark)} or {condition};
    """


# What has no mark of its own, because the erase found it changed or gone, or came before there were marks.
_MESSAGE_GONE = f"""{_forgotten("it.author_id", "it.sent_at")} or exists (
    select from platform_ids seen where message_id = it.id and {_is_marked(marks.heard("seen.chat_id", "seen.platform_id"))}
)"""
_FACT_GONE = f"""not exists (select from old_facts where mark = {MEMORY.mark}) and (
    {_forgotten("it.person_id", "it.learned_at")} or {_is_marked(marks.heard("it.chat_id", "it.command_id"))}
    or (select bool_and(exists (select from owed_erases where id = message_id)) from memory_sources where memory_id = it.id)
)"""
_DOCUMENT_GONE = (
    f"""{_forgotten("it.person_id", "it.added_at")} and (select private from chats where id = it.chat_id)"""
)

# One that was reworded and has been lost since has no text to take, and so goes: unless the backup has the
# rewording already, or it is a reply, which following the erased words blanks again.
_LOST_REWORDINGS = "".join(
    f"""
    delete from owed_erases owed using {kind.table} it where kind = '{kind.name}' and owed.text is null and it.id = owed.id
    and (exists (select from erased where mark = {kind.mark}) or {is_a_reply});
    """
    for kind, is_a_reply in ((REWORDED_MESSAGE, "it.author_id is null"), (REWORDED_FACT, "false"))
)

# A damaged installation may lack any table, and must still be replaceable.
_BEFORE = "".join(
    f"""
    create temporary table {table} on commit drop;
    do $$ begin insert into {table.split()[0]} {query}; exception when others then null; end $$;
    """
    for table, query in _CARRIED.items()
)

_AFTER = f"""
    insert into chats (key, private, parent, server) select distinct key, private, parent, server from old_ids on conflict do nothing;
    insert into platform_ids select id, platform_id from old_ids join chats using (key) on conflict do nothing;
    insert into people (key, memory_on, forgotten_before) table old_people on conflict (key) do update
    set memory_on = people.memory_on and excluded.memory_on,
        forgotten_before = greatest(people.forgotten_before, excluded.forgotten_before);
    update chats set left_at = old.left_at, open = false from old_chats old where chats.key = old.key;
    insert into people (key, withheld_before) table old_withheld on conflict (key) do update
    set withheld_before = greatest(people.withheld_before, excluded.withheld_before);
    update rooms set shared_since = null where key in (table old_unshared);
    insert into removed_origins table old_origins except table removed_origins;
    insert into bot_accounts select * from old_accounts where (lane, number) not in (select lane, number from bot_accounts)
    on conflict do nothing;
    delete from confirmations;
    delete from reminders it where {_is_marked("it.mark")} or {_forgotten("it.person_id", "it.asked_at")};
    insert into chats (key, private, lane) select distinct chat, true, lane from old_reminders where private and draft is null
    on conflict (key) do update set lane = excluded.lane;
    update reminders it set (chat_id, private, text, draft, wall, zone, due_at, repeat, snoozed_until)
        = (c.id, old.private, old.text, old.draft, old.wall, old.zone, old.due_at, old.repeat, old.snoozed_until)
    from old_reminders old join chats c on c.key = old.chat where old.mark = it.mark;
    delete from requests it where {_forgotten("it.person_id", "it.sent_at")}
        or command = 'remember' and {_is_marked(marks.heard("it.chat_id", "it.platform_id"))};
    {_owing(MESSAGE, _MESSAGE_GONE)} analyze owed_erases; {_owing(MEMORY, _FACT_GONE)} {_owing(DOCUMENT, _DOCUMENT_GONE)}
    {_owing(SUMMARY)} {_owing(REWORDED_MESSAGE)} {_owing(REWORDED_FACT)}
    {_LOST_REWORDINGS}
    insert into erased table old_marks on conflict do nothing;
"""


async def erase_again(conn: Connection) -> None:
    if not await fetch_column(conn, "select true from owed_erases limit 1"):
        return
    async with conn.transaction():
        await conn.execute("lock table owed_erases")
        owed: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for kind, id, text in await fetch_rows(conn, "delete from owed_erases returning *"):
            owed[kind][id] = text
        for reworded, erased in ((REWORDED_MESSAGE, MESSAGE), (REWORDED_FACT, MEMORY)):
            owed[erased.name] |= {id: text for id, text in owed[reworded.name].items() if text is None}
            owed[reworded.name] = {
                id: text for id, text in owed[reworded.name].items() if id not in owed[erased.name]
            }
        messages = await transcript.load(conn, [*owed[MESSAGE.name], *owed[REWORDED_MESSAGE.name]])
        memories = await records.load(conn, [*owed[MEMORY.name], *owed[REWORDED_FACT.name]])
        segments = await fetch_rows(
            conn, "select id, chat_id from segments where id = any(%s)", [list(owed[SUMMARY.name])]
        )
        files = await documents.load(conn, owed[DOCUMENT.name]) + await documents.attached_to(
            conn, owed[MESSAGE.name]
        )
        selection = Selection(
            list({m.author_id for m in messages if m.author_id} | {memory.person_id for memory in memories}),
            [memory for memory in memories if memory.id in owed[MEMORY.name]],
            [message for message in messages if message.id in owed[MESSAGE.name]],
            files,
            segments=dict(segments),
            reworded_messages=owed[REWORDED_MESSAGE.name],
            reworded_facts=owed[REWORDED_FACT.name],
            spares_kept_facts=True,  # those that changed have marks of their own
        )
        await erase(conn, selection)
        # Or the schedule would fetch again what was removed.
        await sources.drop_emptied(conn, {file.source_id for file in files})


ERASES = Carryover(_BEFORE, _AFTER)
