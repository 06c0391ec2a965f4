"""What one person has waiting in a chat shares an answer.

A turn that finds more of theirs behind it joins the next, and its job ends. Its request stays until that one's
reply is delivered, so every message is accounted for, whatever becomes of the others.
"""

from dataclasses import dataclass

from remembot.db.pool import Connection, fetch, fetch_column, fetch_value
from remembot.jobs.claims import Claim
from remembot.jobs.requests import Request, load

MOST_MESSAGES = 20
MOST_FILES = 10
# Besides the longest, so that each keeps its share of a small prompt.
MOST_CHARACTERS = 8000


@dataclass(frozen=True)
class _Waiting:
    id: int
    plain: bool
    """An unanswered message that has nothing of its own on the screen yet, as a slash command has."""
    length: int
    files: int
    reply_to: int | None
    open: bool


async def join_next(conn: Connection, request: Request, claim: Claim) -> bool:
    """Whether a later request will answer this one too."""
    async with conn.transaction():
        # /stop, edits and erases take this lock too.
        await conn.execute("select from chats where id = %s for share", [request.asker.chat_id])
        if await fetch_value(conn, "select true from fragments where message_id = %s", [request.id]):
            return True
        # One that has been tried may have shown a preview, or be what makes workers fail.
        if claim.job.attempts or not _go_together(run := await _with_the_next(conn, request), request.id):
            return False
        await conn.execute(
            """
            with earlier as (update fragments set turn = %(next)s where turn = %(id)s),
            own as (insert into fragments values (%(id)s, %(next)s, %(job)s))
            update requests set above = %(above)s::text[] || above where id = %(next)s
            """,
            {"id": request.id, "next": run[-1].id, "job": claim.job.id, "above": request.above},
        )
        return True


async def _with_the_next(conn: Connection, request: Request) -> list[_Waiting]:
    """Other people's turns are passed over. Nobody's command is, since it may change what a turn reads."""
    query = """
        select r.id, coalesce(r.id = m.id and r.reply is null and seen.listed, false) as plain,
            length(m.text), jsonb_array_length(r.attachments) as files, m.reply_to, r.open
        from requests r left join messages m on m.id = r.message_id
        left join platform_ids seen on (seen.chat_id, seen.platform_id) = (r.chat_id, r.platform_id)
        where r.id = any(array(select message_id from fragments where turn = %(id)s) || %(id)s::bigint || (
            select min(id) from requests
            where chat_id = %(chat_id)s and id > %(id)s and (person_id = %(person_id)s or command is not null)
        )) order by r.id
    """
    return await fetch(conn, _Waiting, query, vars(request.asker) | {"id": request.id})


def _go_together(run: list[_Waiting], own_id: int) -> bool:
    lengths = [each.length for each in run]
    return (
        own_id in [each.id for each in run[:-1]]
        and all(each.plain for each in run)
        and len(run) <= MOST_MESSAGES
        and sum(each.files for each in run) <= MOST_FILES
        and sum(lengths) - max(lengths) <= MOST_CHARACTERS
        and len({each.open for each in run}) == 1
        # Replies to different messages are about different things.
        and len({each.reply_to for each in run} - {None}) <= 1
    )


async def joined_to(conn: Connection, request: Request) -> list[Request]:
    """The earlier ones that its reply is to answer too."""
    query = "select message_id from fragments where turn = %s order by 1"
    found = [await load(conn, id) for id in await fetch_column(conn, query, [request.id])]
    return [each for each in found if each and not each.reply]


async def part_from(conn: Connection, request_id: int, claim: Claim, *, singly: bool) -> bool:
    """Gives those that had joined it their jobs back, ahead of its own. Returns whether there were any."""
    query = """
        with parted as (
            delete from fragments f using requests r where turn = %(id)s and r.id = f.message_id returning r.id, job
        )
        insert into procrastinate_jobs (id, queue_name, task_name, lock, args, attempts)
        select job, %(queue)s, %(task)s, %(lock)s, jsonb_build_object('id', id), %(attempts)s from parted returning true
    """
    job = claim.job
    params = {
        "id": request_id,
        "queue": job.queue,
        "task": job.task_name,
        "lock": job.lock,
        "attempts": int(singly),
    }
    return bool(await fetch_value(conn, query, params))
