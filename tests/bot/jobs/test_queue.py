"""Workers that die, stall or lose the database, with plain handlers in place of the bot."""

import asyncio
import random
from contextlib import AsyncExitStack

import psycopg
import pytest
from psycopg.types.json import Jsonb

from remembot.db.pool import fetch_rows, fetch_value, open_pool, patiently
from remembot.jobs import claims, dispatcher, presence, queue
from remembot.jobs.queue import BACKGROUND, Queue
from tests.waiting import until


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    monkeypatch.setattr(presence, "HEARTBEAT_SECONDS", 0.05)
    monkeypatch.setattr(presence, "RECONNECT_SECONDS", 0)
    monkeypatch.setattr(queue, "POLL_SECONDS", 0.05)


async def enqueue(conn, id, lock, lane):
    query = "insert into procrastinate_jobs (queue_name, task_name, lock, args) values (%s, 'job', %s, %s)"
    await conn.execute(query, [lane, lock, Jsonb({"id": id})])


class Site:
    def __init__(self, url, pool, conn):
        self.url, self.pool, self.conn, self.queue = url, pool, conn, Queue(pool)
        self.ran, self.tasks = [], []

    async def note(self, id, claim):
        self.ran.append(id)

    def work(self, handler=None, lane="lane", at_once=50):
        working = self.queue.work([lane], {"job": handler or self.note}, concurrency=at_once, grace_seconds=0)
        self.tasks.append(asyncio.create_task(working))

    async def add(self, id, lock, lane="lane"):
        await enqueue(self.conn, id, lock, lane)

    async def give_to_a_worker(self, silent_for):
        worker = await self.value(
            "insert into procrastinate_workers (last_heartbeat) values (now() - %s * interval '1s') returning id",
            silent_for,
        )
        assert (await claims.take_next(self.conn, ["lane", BACKGROUND], worker, 99, 1))[0]
        return worker

    async def value(self, query, *params):
        return await fetch_value(self.conn, query, params or None)

    async def drained(self):
        await until(lambda: self.value("select count(*) = 0 from procrastinate_jobs"), "an empty queue")


@pytest.fixture
async def site(database_url):
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(open_pool(database_url, 4))
        conn = await psycopg.AsyncConnection.connect(database_url, autocommit=True)
        site = Site(database_url, pool, await stack.enter_async_context(conn))
        yield site
        for task in site.tasks:
            assert not task.done(), task.result()
            task.cancel()
            await asyncio.wait([task])
        assert await site.value("select count(*) from procrastinate_workers") == 0


async def test_a_worker_with_no_connection_is_dead_and_a_slow_one_is_not_until_it_counts_as_frozen(site):
    assert presence.FROZEN_SECONDS + 3 < 20
    await site.add(1, "slow")
    slow = await site.give_to_a_worker(silent_for=presence.GONE_SECONDS)
    await site.add(2, "dead")
    await site.add(3, "dead")
    await site.give_to_a_worker(silent_for=presence.GONE_SECONDS)
    async with (
        open_pool(site.url, 2) as theirs,
        theirs.connection() as attending,
        theirs.connection() as busy,
    ):
        await attending.execute("select pg_advisory_lock(%s, %s::int)", [presence._LOCK_CLASS, slow])
        await busy.execute("begin; select from procrastinate_jobs where lock = 'slow' for update")
        site.work()
        await until(lambda: site.ran == [2, 3])
        assert await site.value("select worker_id from procrastinate_jobs where lock = 'slow'") == slow
        await site.conn.execute(
            "update procrastinate_workers set last_heartbeat = now() - %s * interval '1s' where id = %s",
            [presence.FROZEN_SECONDS, slow],
        )
        await until(lambda: site.ran == [2, 3, 1])
        for conn in (attending, busy):
            with pytest.raises(psycopg.OperationalError):
                await conn.execute("select")


async def test_a_job_that_kills_its_worker_ends_up_alone_and_those_beside_it_go_free(site):
    """Each round is a process in which job 0 lets others start, and then brings everything down."""
    await site.conn.execute("set enable_seqscan = off")
    for id in range(30):
        await site.add(id, f"chat:{id}")
    in_flight = []
    for _ in range(5):
        worker = await site.value("insert into procrastinate_workers default values returning id")
        suspects = claims.Suspects()
        while jobs := (await claims.take_next(site.conn, ["lane"], worker, suspects.barred_from, 16))[0]:
            suspects.running.update(job.task_kwargs.get("crashes", 0) for job in jobs)
        in_flight.append(suspects.running.total())
        await site.conn.execute("update procrastinate_workers set last_heartbeat = now() - interval '1h'")
        await presence._rescue(site.conn)
    assert in_flight[:2] == [30, 30] and max(in_flight[2:]) <= 16 and in_flight[-1] == 1
    crashes = dict(
        await fetch_rows(site.conn, "select args -> 'id', args -> 'crashes' from procrastinate_jobs")
    )
    assert crashes.pop(0) == 5 and max(crashes.values()) == 3
    site.work()
    await site.drained()
    assert sorted(site.ran) == list(range(30))


async def test_a_background_job_that_always_fails_or_kills_waits_longer_each_time(site, monkeypatch, caplog):
    async def fail(id, claim):
        raise ValueError

    wait = "select extract(epoch from scheduled_at - now()) from procrastinate_jobs where lock = %s"
    await site.add(1, "kills", BACKGROUND)
    await site.conn.execute("""update procrastinate_jobs set args = args || '{"crashes": 3}'""")
    await site.give_to_a_worker(silent_for=60)
    await site.add(2, "fails", BACKGROUND)
    await site.conn.execute("update procrastinate_jobs set attempts = 9 where lock = 'fails'")
    site.work(fail, BACKGROUND)
    assert 480 < await until(lambda: site.value(wait, "fails")) <= 512
    assert 210 < await until(lambda: site.value(wait, "kills")) <= 240
    assert caplog.text.count("The background job fails failed") == 1


async def test_a_fetch_whose_answer_was_lost_strands_no_job(site, monkeypatch):
    lost = []

    async def lossy(*arguments):
        jobs, others_wait = await claims.take_next(*arguments)
        if jobs and not lost:
            lost.extend(jobs)
            raise psycopg.OperationalError
        return jobs, others_wait

    monkeypatch.setattr(dispatcher, "take_next", lossy)
    await site.add(1, "chat")
    await site.add(2, "chat")
    site.work()
    await site.drained()
    assert lost and site.ran == [1, 2]


async def test_a_worker_starts_and_a_job_is_queued_on_connections_that_have_been_cut(site):
    attempts = []

    async def cut_and_enqueue(conn):
        attempts.append(conn)
        if len(attempts) == 1:
            await site.value("select pg_terminate_backend(%s, 5000)", conn.info.backend_pid)
        await enqueue(conn, 1, "chat", "lane")

    await patiently(site.pool, cut_and_enqueue)
    await site.value(
        "select count(pg_terminate_backend(pid, 5000)) from pg_stat_activity"
        " where datname = current_database() and pid <> pg_backend_pid()"
    )
    site.work()
    await site.drained()
    assert site.ran == [1] and len(attempts) == 2


async def test_a_line_waits_for_its_first_job_and_holds_up_no_other(site):
    for id, lock in enumerate(["running", "running", "retrying", "retrying", "free", "free"]):
        await site.add(id, lock)
    worker = await site.give_to_a_worker(silent_for=0)
    await site.conn.execute(
        "update procrastinate_jobs set scheduled_at = now() + '1h' where args -> 'id' = '2'"
    )
    async with await psycopg.AsyncConnection.connect(site.url) as rival:
        (job,), _ = await claims.take_next(rival, ["lane"], worker, 99, 16)
        assert job.task_kwargs == {"id": 4}
        assert await claims.take_next(site.conn, ["lane"], worker, 99, 16) == ([], True)
    await site.conn.execute("delete from procrastinate_workers")


async def test_no_job_waits_for_a_poll_whenever_it_comes_and_none_is_taken_without_room(site, monkeypatch):
    monkeypatch.setattr(queue, "POLL_SECONDS", 3600)
    chance, taken = random.Random(0), []

    async def run(id, claim):
        async with site.pool.connection() as conn:
            taken.append(
                await fetch_value(conn, "select count(*) from procrastinate_jobs where status = 'doing'")
            )
        site.ran.append(id)

    site.work(run, at_once=3)
    await until(
        lambda: site.value(
            "select true from pg_stat_activity where datname = current_database() and query ilike 'listen%'"
        )
    )
    locks = {}
    for burst in range(30):
        for id in range(burst * 10, burst * 10 + chance.randint(1, 10)):
            locks[id] = f"chat:{chance.randrange(1 + burst % 6)}"
            await site.add(id, locks[id])
        await site.drained()
    assert sorted(site.ran, key=locks.get) == sorted(locks, key=locks.get) and max(taken) <= 3


async def test_a_shutdown_hands_back_the_jobs_that_were_taken_and_not_started(site, monkeypatch):
    async def stop_meanwhile(*arguments):
        working.cancel()
        return await claims.take_next(*arguments)

    monkeypatch.setattr(dispatcher, "take_next", stop_meanwhile)
    for id in range(10):
        await site.add(id, f"chat:{id}")
    site.work()
    await asyncio.wait([working := site.tasks.pop()])
    left = await fetch_rows(site.conn, "select status::text, worker_id from procrastinate_jobs")
    assert len(left) >= 9 and set(left) == {("todo", None)}
