"""The queue as an operator sees it, and as a restore needs it."""

from remembot.db.pool import Connection, fetch_rows
from remembot.jobs.queue import BACKGROUND, RESPOND

# The jobs that wait out a back-off.
FAILING = f"""
    select j.id, j.task_name::text as kind, (j.args ->> 'id')::bigint as subject, j.attempts as tries,
        coalesce(r.sent_at, (select min(at) from procrastinate_events where job_id = j.id)) as since,
        coalesce(j.scheduled_at, now()) as next_try
    from procrastinate_jobs j left join requests r on j.task_name = '{RESPOND}' and r.id = (j.args ->> 'id')::bigint
    where j.status = 'todo' and j.attempts > 0
"""
# Takes one's id, or null for all.
HASTENING = """
    update procrastinate_jobs set scheduled_at = now()
    where status = 'todo' and attempts > 0 and id = coalesce(%s::bigint, id) returning id
"""
# The workers in a backup are gone, so their jobs are anyone's.
RELEASING = """
    update procrastinate_jobs set status = 'todo', worker_id = null, abort_requested = false where status = 'doing';
    delete from procrastinate_workers;
"""
DROPPING_REPLIES = f"delete from requests; delete from procrastinate_jobs where task_name = '{RESPOND}';"
TABLES = "^procrastinate_"


async def depths(conn: Connection) -> list[tuple[str, int, int]]:
    """For replies and for the background: the jobs waiting, and those running."""
    return await fetch_rows(
        conn,
        f"""
        select kind, count(*) filter (where status = 'todo'), count(*) filter (where status = 'doing')
        from unnest(array['reply', 'background']) kind
        left join procrastinate_jobs on (queue_name = '{BACKGROUND}') = (kind = 'background') group by kind
        """,
    )
