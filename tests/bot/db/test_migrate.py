import asyncio

import psycopg
import pytest

from remembot.base.errors import SetupError
from remembot.db.migrate import migrate, migrations


async def test_several_processes_may_migrate_at_once(new_database):
    url = new_database("template0")
    await asyncio.gather(*(migrate(url) for _ in range(4)))
    with psycopg.connect(url) as conn:
        applied = conn.execute("select name from schema_migrations order by applied_at").fetchall()
    assert [name for (name,) in applied] == list(migrations())


async def test_a_newer_database_is_refused(database_url):
    with psycopg.connect(database_url) as conn:
        conn.execute("insert into schema_migrations values ('remembot/9999_future.sql')")
    with pytest.raises(SetupError, match=r"newer Remembot.*9999_future"):
        await migrate(database_url)


async def test_a_user_who_may_not_create_the_schema_is_told_so(new_database):
    url = new_database("template0")
    with psycopg.connect(url) as conn:
        conn.execute("create role guest")
    with pytest.raises(SetupError, match="may not set up the schema"):
        await migrate(psycopg.conninfo.make_conninfo(url, options="-c role=guest"))
