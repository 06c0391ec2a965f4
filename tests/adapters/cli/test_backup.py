"""`remembot backup` and `remembot restore`."""

import asyncio
import errno
import io
import os
import secrets
import signal
import stat
from datetime import timedelta

import psycopg
import pyrage
import pytest
from psycopg.conninfo import make_conninfo

from remembot.base.errors import SetupError
from remembot.db.backup import encryption, lock
from remembot.db.backup import restore as backup_restore
from remembot.db.backup.dump import back_up
from remembot.db.backup.encryption import Keys, Plaintext, encrypt
from remembot.db.backup.lock import RestoreBegan, yielding_to_restore
from remembot.db.backup.programs import running
from remembot.db.embedded import embedded_database, postgres_bin
from remembot.db.migrate import migrations
from remembot.reminders.ringing import ring_due
from remembot.service.operator.restore import restore_installation as restore
from tests.bot.db.released import FIRST_DATABASE
from tests.bot.db.released.living import live
from tests.bot.knowledge.sources.operating import Operator, write
from tests.harness import ANA, BEN, CAI, Gate, parrot
from tests.scripts import diligent
from tests.waiting import until

ABOUT_PROCESSES = {"procrastinate_workers", "procrastinate_jobs", "procrastinate_events", "processes"}
KEY = pyrage.x25519.Identity.generate()


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as conn:
        cursor = conn.execute(statement)
        return cursor.fetchall() if cursor.description else None


def contents(url):
    with psycopg.connect(url) as conn:
        tables = conn.execute("select tablename from pg_tables where schemaname = 'public'").fetchall()
        return {
            **{name: sorted(conn.execute(f"select t::text from {name} t")) for (name,) in tables},
            "indexes": sorted(conn.execute("select indexdef from pg_indexes where schemaname = 'public'")),
            "sequences": sorted(conn.execute("select sequencename, last_value from pg_sequences")),
        }


@pytest.fixture
async def programs():
    return await postgres_bin()


@pytest.fixture
async def saved(database_url, programs, tmp_path):
    """A backup that knows one person, of a database that has since met another."""
    run_sql(database_url, "insert into people (key) values ('telegram:1')")
    await back_up(database_url, programs, tmp_path / "saved", Keys())
    run_sql(database_url, "insert into people (key) values ('telegram:2')")
    return tmp_path / "saved"


async def test_a_fresh_installation_gets_every_table(stopped_bot, shell, database_url, tmp_path):
    gate = await live(stopped_bot)
    await stopped_bot.stop()
    gate.open()
    (tmp_path / "key").write_text(f"# a comment\n{KEY}\n")
    made = await shell.run("backup", "b.age", "--recipient", str(KEY.to_public()))
    assert (made.status, made.err) == (0, "")
    assert stat.S_IMODE((tmp_path / "b.age").stat().st_mode) == 0o600
    assert pyrage.decrypt((tmp_path / "b.age").read_bytes(), [KEY]).startswith(b"PGDMP")

    async with embedded_database(tmp_path / "data") as fresh:
        done = await shell.run(
            "restore", "b.age", "--identity", "key", "--answer-queued", REMEMBOT_DATABASE_URL=""
        )
        assert (done.status, done.err) == (0, "")
        before, after = contents(database_url), contents(fresh)
    assert before.keys() == after.keys()
    assert len(before["procrastinate_jobs"]) == len(after["procrastinate_jobs"]) > 0
    for name in before.keys() - ABOUT_PROCESSES:
        assert after[name] == before[name], name
    vectors = [name for name in after if name.startswith("passage_vectors_")]
    assert vectors and all(
        after[name] for name in (*vectors, "documents", "checkpoints", "store", "requests")
    )


async def test_a_running_bot_carries_on_with_the_restored_data(shell, model, telegram, database_url):
    ana, ben = telegram.private(ANA), telegram.private(BEN)
    process = await shell.start("run", **telegram.environment)
    await ana.ask(ANA, "/remember my cat is called zorblak")
    model.answer = gate = Gate(parrot("zorblak", "vintrop"))
    ben.say(BEN, "Answered long before the restore")
    await gate.reached()
    assert (await shell.run("backup", "b")).status == 0
    gate.open()
    await until(lambda: ben.texts)
    await ana.ask(ANA, "/remember my dog is called vintrop")
    [(latest,)] = run_sql(database_url, "select max(id) from memories")

    done = await shell.run("restore", "b", "--replace")
    assert (done.status, done.err) == (0, "")
    await until(lambda: shell.log.read_text().count("Listening on Telegram") == 2)
    await ana.ask(ANA, "/remember my fish is called morvex")
    ana.say(ANA, "What are my cat and my dog called?")
    await until(lambda: "Heard" in ana.texts[-1], "an answer")
    assert "zorblak" in ana.texts[-1] and "vintrop" not in ana.texts[-1]
    assert run_sql(database_url, "select max(id) from memories")[0][0] > latest
    assert len(ben.texts) == 1
    process.send_signal(signal.SIGTERM)
    assert await process.wait() == 0
    assert "Traceback" not in shell.log.read_text()


async def test_a_bad_backup_changes_nothing(saved, database_url, programs, tmp_path):
    plain = saved.read_bytes()
    sealed = pyrage.encrypt(plain, [KEY.to_public()])
    run_sql(database_url, "insert into schema_migrations values ('remembot/9999_later.sql')")
    await back_up(database_url, programs, tmp_path / "newer", Keys())
    before = contents(database_url)
    for content, keys, why in [
        (b"", [], "not a backup"),
        (b"Dear diary", [], "not a backup"),
        (plain[: len(plain) // 2], [], "cut short"),
        (plain[:-10], [], "cut short"),
        (sealed[:-1], [KEY], "damaged"),
        (sealed, [], "--identity"),
        (sealed, [pyrage.x25519.Identity.generate()], "key or passphrase is wrong"),
        ((tmp_path / "newer").read_bytes(), [], "newer Remembot"),
    ]:
        saved.write_bytes(content)
        with pytest.raises(SetupError, match=f"^[^\n]*{why}[^\n]*Nothing was changed.$"):
            await restore(database_url, programs, Plaintext(saved, Keys(keys)), replace=True)
    assert contents(database_url) == before


async def test_data_and_files_are_overwritten_only_on_request(saved, database_url, programs):
    content = saved.read_bytes()
    with pytest.raises(SetupError, match="--replace"):
        await restore(database_url, programs, Plaintext(saved, Keys()))
    with pytest.raises(SetupError, match="--overwrite"):
        await back_up(database_url, programs, saved, Keys())
    assert saved.read_bytes() == content
    await back_up(database_url, programs, saved, Keys(), overwrite=True)
    assert saved.read_bytes() != content


async def test_an_older_backup_is_migrated_or_else_nothing_changes(
    saved, database_url, programs, tmp_path, monkeypatch
):
    later = tmp_path / "later.sql"
    known = migrations() | {"remembot/9999_later.sql": later}
    monkeypatch.setattr(backup_restore, "migrations", lambda: known)
    monkeypatch.setattr("remembot.db.migrate.migrations", lambda: known)
    before = contents(database_url)
    later.write_text("select 1 / 0")
    with pytest.raises(SetupError, match=r"division by zero.*Nothing was changed"):
        await restore(database_url, programs, Plaintext(saved, Keys()), replace=True)
    assert contents(database_url) == before
    later.write_text("alter table people add column mood text default 'calm'")
    await restore(database_url, programs, Plaintext(saved, Keys()), replace=True)
    assert run_sql(database_url, "select key, mood, erasures from people") == [("telegram:1", "calm", 1)]


async def test_a_backup_of_the_first_release_is_restored_with_todays_schema(
    new_database, database_url, programs, tmp_path
):
    first, today = new_database(template="template0"), contents(database_url)
    run_sql(first, FIRST_DATABASE.read_bytes())
    await back_up(first, programs, tmp_path / "first", Keys())
    await restore(database_url, programs, Plaintext(tmp_path / "first", Keys()))
    messages = "select to_jsonb(m) from messages m order by id"
    was, now = run_sql(first, messages), run_sql(database_url, messages)
    assert was and all(old.items() <= new.items() for (old,), (new,) in zip(was, now, strict=True))
    assert set(contents(database_url)["indexes"]) >= set(today["indexes"])


async def test_a_catch_up_does_not_answer_again_what_came_after_the_backup(database_url, programs, tmp_path):
    run_sql(database_url, "insert into chats (key, private, lane) values ('discord:1', true, 'discord')")
    run_sql(database_url, "insert into last_heard select id, '10', '2020-01-01' from chats")
    await back_up(database_url, programs, tmp_path / "b", Keys())
    run_sql(database_url, "update last_heard set platform_id = '20', sent_at = '2020-02-01'")
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    marks = "select platform_id, sent_at - '2020-02-01' from last_heard"
    assert run_sql(database_url, marks) == [("", timedelta(milliseconds=1))]


async def test_an_owner_who_is_no_superuser_can_restore(saved, new_database, programs):
    url, role = new_database(template="template0"), f"owner_{secrets.token_hex(4)}"
    [(name,)] = run_sql(url, "select current_database()")
    run_sql(url, f"create role {role} login; alter database {name} owner to {role}; create extension vector")
    url = make_conninfo(url, user=role)
    await restore(url, programs, Plaintext(saved, Keys()))
    await back_up(url, programs, saved, Keys(), overwrite=True)
    await restore(url, programs, Plaintext(saved, Keys()), replace=True)
    assert run_sql(url, "select key from people") == [("telegram:1",)]


async def test_a_process_that_does_not_let_go_stops_the_restore(saved, database_url, programs, monkeypatch):
    monkeypatch.setattr(lock, "_PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(lock, "_CHECK_SECONDS", 3600)
    async with yielding_to_restore(database_url):
        with pytest.raises(SetupError, match=r"did not let go.*Nothing was changed"):
            await restore(database_url, programs, Plaintext(saved, Keys()), replace=True)


async def test_a_process_that_was_cut_off_notices_a_restore(saved, database_url, programs, monkeypatch):
    entered, reachable, connect = asyncio.Event(), asyncio.Event(), lock.connect

    async def when_reachable(url):
        await reachable.wait()
        return await connect(url)

    async def use():
        async with yielding_to_restore(database_url):
            entered.set()
            await asyncio.Event().wait()

    user = asyncio.create_task(use())
    await entered.wait()
    monkeypatch.setattr(lock, "connect", when_reachable)
    run_sql(
        database_url,
        "select pg_terminate_backend(pid) from pg_stat_activity"
        " where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'",
    )
    await restore(database_url, programs, Plaintext(saved, Keys()), replace=True)
    reachable.set()
    with pytest.raises(RestoreBegan):
        await asyncio.wait_for(user, 30)


def test_a_passphrase_locks_a_backup(tmp_path):
    path = tmp_path / "b.age"
    with path.open("wb") as file:
        encrypt(io.BytesIO(b"dump"), file, Keys(passphrase="correct horse"))
    assert encryption.needs_passphrase(path)
    Plaintext(path, Keys(passphrase="correct horse")).write_to(plain := io.BytesIO())
    assert plain.getvalue() == b"dump"


async def test_a_failed_backup_leaves_no_file(database_url, programs, tmp_path, monkeypatch):
    monkeypatch.setattr(encryption, "LARGEST_WITH_PASSPHRASE", 100)
    with pytest.raises(SetupError, match="--recipient"):
        await back_up(database_url, programs, tmp_path / "b", Keys(passphrase="correct horse"))
    assert not list(tmp_path.iterdir())


def test_a_disk_that_fills_at_the_last_write_is_noticed():
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OSError, match="No space"):
        encrypt(io.BytesIO(b"dump"), Full(), Keys([KEY.to_public()]))


def test_the_password_is_on_no_command_line(tmp_path):
    program = tmp_path / "program"
    program.write_text('#!/bin/sh\necho "$@"\necho "$PGPASSWORD"\n')
    program.chmod(0o700)
    with running(program, url="postgresql://ana:s%40cret@/bot") as started:
        arguments, password = started.output.read().decode().splitlines()
    assert password == "s@cret" and "cret" not in arguments and "user=ana" in arguments


async def test_what_was_erased_since_the_backup_is_erased_again(bot, shell, database_url, programs, tmp_path):
    group, chat = bot.telegram.group(), bot.telegram.private(ANA)
    bot.model.background = diligent("zorblak", "gelmoth")
    await bot.exchange(ANA, "My doctor is zorblak", "That means diabetes.", group)
    await bot.exchange(BEN, "What cake?", "With diabetes about, bake an almond cake.", group)
    edited = await bot.exchange(ANA, "My red bike from Porto is vintrop", "Noted.")
    command = await bot.exchange(ANA, "/remember my boat is quindrel", "")
    await bot.tell(ANA, "/remember my cat is Miso")
    await bot.tell(CAI, "My safe is gelmoth")
    chat.send_file(ANA, "kite.txt", b"The kite is morvex.", "/learn")
    await bot.idle()
    await bot.consolidate()
    await back_up(database_url, programs, tmp_path / "b", Keys())
    chat.edit(edited, "My red bike from Porto is sold")
    chat.edit(command, "/remember my boat is gone")
    for person, wish in ((ANA, "zorblak"), (ANA, "morvex"), (CAI, "all")):
        await bot.forget(person, wish)
    await bot.stop()
    await bot.conn.execute("delete from store; delete from messages where text = 'What cake?'")  # the mishap

    assert (await shell.run("restore", "b", "--replace")).status == 0
    for word in ("zorblak", "diabetes", "vintrop", "quindrel", "morvex", "gelmoth"):
        assert await bot.tables_holding(word) == [], word
    assert await bot.replies() == ["With […] about, bake an almond cake.", "Noted."]
    assert await bot.facts() == ["my cat is Miso"] and await bot.tables_holding("Porto is sold")


async def test_a_restore_that_is_cut_off_before_its_erases_has_them_done_by_the_next_process(
    bot, database_url, programs, tmp_path
):
    await bot.tell(ANA, "My doctor is zorblak")
    await back_up(database_url, programs, tmp_path / "b", Keys())
    await bot.forget(ANA, "zorblak")
    await bot.stop()
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    assert await bot.tables_holding("zorblak")
    await bot.start()
    assert await bot.tables_holding("zorblak") == []


async def test_a_restore_recovers_earlier_edits_and_keeps_later_erased_messages_out(
    bot, database_url, programs, tmp_path
):
    group = bot.telegram.group()
    group.edit(
        await bot.exchange(ANA, "/remember my bike is vintorp", "", group), "/remember my bike is vintrop"
    )
    await bot.idle()
    await back_up(database_url, programs, tmp_path / "b", Keys())
    later = await bot.exchange(ANA, "My doctor is zorblak", "Noted.", group)
    await bot.forget(ANA, "zorblak")
    await bot.stop()
    await bot.conn.execute("delete from store")
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    await bot.start()
    assert "zorblak" not in await bot.prompt(BEN, "What?", group, reply_to=later)
    assert await bot.facts() == ["my bike is vintrop"]


async def test_a_restore_blanks_a_team_note_again_and_keeps_it(bot, database_url, programs, tmp_path):
    group, answer = bot.telegram.group(), "Parcels for the whole team should go to {} on Mondays."
    group.set_admin(CAI)
    await bot.exchange(ANA, "My flat is in Zorblak", "Fine.", group)
    await bot.exchange(BEN, "Where do parcels go?", answer.format("Zorblak"), group)
    await bot.tell(CAI, "/learn", group, reply_to=group.posts[-1])
    await back_up(database_url, programs, tmp_path / "b", Keys())
    await bot.forget(ANA, "all")
    await bot.stop()
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    await bot.start()
    assert await bot.rows("select text from passages") == [(answer.format("[…]"),)]


async def test_a_source_that_was_removed_since_the_backup_is_not_synced_again(
    bot, database_url, programs, tmp_path
):
    write(tmp_path, dict.fromkeys(["kept/a.txt", "pay/b.txt"], "Text."))
    operator = Operator(bot)
    for folder in ("kept", "pay"):
        await operator.add(tmp_path / folder)
    await back_up(database_url, programs, tmp_path / "b", Keys())
    await operator.library.remove_source(2)
    await bot.stop()
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    await bot.start()
    assert await operator.sync() == {} and await operator.names() == ["a.txt"]


async def test_a_restore_brings_back_lost_reminders_and_no_others(bot, database_url, programs, tmp_path):
    for text in ("zorblak", "vintrop", "quindrel", "gelmoth"):
        await bot.tell(ANA, f"/remind in 2 days {text}")
    await back_up(database_url, programs, tmp_path / "b", Keys())
    await bot.forget(ANA, "zorblak")
    await bot.tell(ANA, "/reminders cancel 2")
    await bot.stop()
    await ring_due(bot.conn, await bot.value("select due_at from reminders where text = 'quindrel'"))
    await bot.conn.execute("delete from reminders where text = 'gelmoth'")  # the mishap
    await restore(database_url, programs, Plaintext(tmp_path / "b", Keys()), replace=True)
    left = await bot.rows("select text, rings_at is not null from reminders order by id")
    assert left == [("quindrel", False), ("gelmoth", True)]
