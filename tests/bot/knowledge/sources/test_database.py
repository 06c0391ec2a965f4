"""A query's rows, from real SQLite and PostgreSQL."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

from remembot.knowledge.sources.database import connection
from tests.harness import ANA
from tests.waiting import until

DOORS = "select office, code from doors"


@pytest.fixture
def postgresql(new_database):
    with psycopg.connect(conninfo := new_database("template0"), autocommit=True) as conn:
        parts = conninfo_to_dict(conninfo)
        url = URL.create("postgres", parts.pop("user"), database=parts.pop("dbname"), query=parts)
        yield url, conn


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "our team #1.db", isolation_level=None)) as conn:
        yield f"sqlite:///{tmp_path}/our team #1.db", conn


@pytest.fixture(params=["sqlite", "postgresql"])
def team(request):
    url, conn = request.getfixturevalue(request.param)
    conn.execute("create table doors (office text, code integer)")
    conn.execute(
        "insert into doors values ('Lisbon', 4817), ('Lisbon', 1111), ('Porto', 2290), ('Faro', 3000)"
    )
    return url, conn


async def test_only_the_rows_that_changed_are_written_again(operator, bot, team):
    url, db = team
    query = f"{DOORS} where office not like '%:noon%' and office <> '?';"
    assert set((await operator.add(url, query=query)).values()) == {"added"}
    assert "office: Porto | code: 2290" in await bot.prompt(ANA, "What is the Porto door code?")
    before = set(await bot.rows("select id, text from passages"))

    db.execute("delete from doors where code = 4817 or office = 'Faro'")
    db.execute("update doors set code = 5555 where office = 'Porto'")
    db.execute("insert into doors values ('Braga', null), ('Braga', null), (null, null)")
    assert await operator.sync() == {
        "doors: Porto": "replaced",
        "doors: Braga": "added",
        **dict.fromkeys(["doors: Lisbon", "doors: Faro"], "removed"),
    }
    after = set(await bot.rows("select id, text from passages"))
    assert [text for _, text in before & after] == ["office: Lisbon | code: 1111"]
    assert {text for _, text in after - before} == {"office: Porto | code: 5555", "office: Braga"}

    db.execute("alter table doors rename to gates")
    assert list((await operator.sync()).values()) == ["query_failed"]
    assert "doors" in (await operator.library.sources())[0].error and await operator.sources() == [
        ("database", 3)
    ]


async def test_a_query_cannot_write(operator, team, tmp_path):
    url, db = team
    for query in (
        "delete from doors returning office",
        "with gone as (delete from doors returning office) select * from gone",
        "select 1; commit; delete from doors",
        "drop table doors",
        f"vacuum into '{tmp_path}/copy.db'",
    ):
        assert list((await operator.add(url, query=query)).values()) == ["query_failed"]
    assert db.execute("select count(*) from doors").fetchone() == (4,)
    assert await operator.sources() == []


async def test_an_endless_query_is_streamed_up_to_the_limit_or_stopped(operator, team, monkeypatch):
    url, _ = team
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
    monkeypatch.setattr(connection, "MOST_ROWS", 500)
    assert list((await operator.add(url, query=endless)).values()) == ["query_too_large"]
    monkeypatch.setattr(connection, "QUERY_SECONDS", 0.3)
    assert list((await operator.add(url, query=f"{endless} where i < 0")).values()) == ["query_slow"]
    running = "select count(*) = 0 from pg_stat_activity where query ilike 'fetch forward%%'"
    await until(lambda: operator.bot.value(running))


async def test_values_read_as_they_are_and_a_function_cannot_write(operator, postgresql):
    url, db = postgresql
    values = """'Tea' as item, 1e3::numeric(6, 2) as price, 0.00000001 as tiny, false as sold, date '2026-03-01' as day,
        array['a', 'b'] as tags, '{"size": "große"}'::jsonb as more, '\\x00'::bytea as photo, 0 as stock"""
    await operator.add(url, query=f"select {values}")
    assert await operator.text() == (
        "item: Tea | price: 1000.00 | tiny: 0.00000001 | sold: false | day: 2026-03-01 | tags: a, b"
        ' | more: {"size": "große"} | stock: 0'
    )
    db.execute("create sequence tickets")
    assert list((await operator.add(url, query="select nextval('tickets')")).values()) == ["query_failed"]


async def test_a_password_is_used_and_kept_nowhere(operator, bot, postgresql, monkeypatch):
    url, _ = postgresql
    sent, connect = [], psycopg.connect

    def noting(*arguments, **options):  # the test's server trusts its socket, and asks for none
        sent.append(options.get("password"))
        return connect(*arguments, **options)

    monkeypatch.setattr(psycopg, "connect", noting)
    monkeypatch.setenv("REMEMBOT_LOGIN_DB_PASSWORD", "zorblak/3")
    await operator.add(url.set(password="zorblak@1").render_as_string(False), query="select 'Tea' as item")
    await operator.add(
        url.update_query_dict({"password": "zorblak2"}), query="select 'Tea' as item", login="db"
    )
    await operator.sync()
    assert sent == ["zorblak@1", "zorblak2", "zorblak/3"]
    assert await operator.sources() == [("database", 1)] and await bot.tables_holding("zorblak") == []


async def test_a_missing_file_is_not_created(operator, tmp_path):
    assert await operator.add(f"sqlite:///{tmp_path}/typo.db", query=DOORS) == {"typo.db": "query_failed"}
    assert not (tmp_path / "typo.db").exists()
