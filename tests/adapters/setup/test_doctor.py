import json
import secrets
import shutil
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from remembot.db.pool import fetch_value, open_pool
from remembot_adapters.setup.checks.ocr import check_ocr
from remembot_adapters.setup.examination import examine
from tests.adapters.setup.conftest import capable
from tests.bot.knowledge.files import needs_tesseract
from tests.harness import ANA
from tests.standins.model import PROVIDER_DETAIL, Reply, Status
from tests.standins.telegram import TOKEN


@pytest.fixture
def doctor(here, database_url, model, discord, monkeypatch):
    """Gives the findings by check, for a healthy `.env` with some changes."""
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**10))
    model.hears = lambda call: "One, two, three."
    healthy = {
        "REMEMBOT_DATABASE_URL": database_url,
        "OPENAI_BASE_URL": model.url,
        "REMEMBOT_MODEL": "chat",
        "REMEMBOT_SPEECH_MODEL": "openai:ears",
        "REMEMBOT_BACKUP_DIR": "backups",
        "TELEGRAM_BOT_TOKEN": TOKEN,
        "DISCORD_BOT_TOKEN": discord.TOKEN,
    }

    async def run(**changes):
        here.touch(0o600)
        here.write_text("".join(f"{name}={value}\n" for name, value in (healthy | changes).items()))
        findings = [finding async for finding in examine()]
        assert all(finding.fix for finding in findings if finding.status in ("warning", "failed"))
        assert not any(secret in str(findings) for secret in (TOKEN, discord.TOKEN, PROVIDER_DETAIL))
        return {finding.check: finding for finding in findings}

    return run


def amiss(findings):
    """Apart from tesseract, which this machine may lack."""
    return {
        check: it.status for check, it in findings.items() if it.status != "ok" and check != "scanned pages"
    }


@needs_tesseract
def test_a_missing_tesseract_or_language_comes_with_its_package(monkeypatch):
    def found(languages):
        return check_ocr(SimpleNamespace(ocr_languages=languages))

    assert found("").status == "ok"
    assert found("eng+no_such").status == "failed" and "tesseract-ocr-no-such" in found("eng+no_such").fix
    monkeypatch.setenv("PATH", "")
    assert found("").status == "warning" and "apt install tesseract-ocr" in found("").fix


async def test_a_speech_model_has_to_hear_a_voice_note(doctor, model):
    model.hears = lambda call: Status(404)
    assert "no such model" in (await doctor())["speech model"].summary
    assert model.speech_calls[0]["content"].startswith(b"OggS")
    model.hears = lambda call: ""
    assert amiss(await doctor()) == {"speech model": "failed"}
    model.speech_calls.clear()
    assert amiss(await doctor(REMEMBOT_SPEECH_MODEL=model.url)) == {
        "settings": "failed",
        "speech model": "skipped",
    }
    assert not model.speech_calls


async def test_a_healthy_installation_is_only_read(doctor, telegram, discord):
    others = {"REMEMBOT_MEMORY_MODEL": "memory", "REMEMBOT_FALLBACK_MODEL": "memory"}
    findings = await doctor(REMEMBOT_VISION_MODEL="chat", **others)
    assert amiss(findings) == {}
    assert {"memory model", "fallback model", "vision model", "languages"} < findings.keys()
    assert (telegram.calls, discord.commands) == ([], {})
    assert all(request.startswith("GET") and "@me" in request for request in discord.requests)


async def test_a_weak_model_wrong_switches_and_a_full_disk(
    doctor, model, telegram, discord, monkeypatch, here
):
    model.answer = lambda body: Reply(["I cannot."])
    telegram.privacy_mode, discord.content_intent = True, False
    discord.interactions_endpoint = "https://example.com/hook"
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    here.touch()
    here.chmod(0o644)
    assert amiss(await doctor(REMEMBOT_VISION_MODEL="chat")) == {
        **dict.fromkeys(
            ["settings", "model streaming", "model tools", "vision model", "Telegram privacy"], "warning"
        ),
        **dict.fromkeys(["model JSON", "Discord intents", "Discord commands"], "failed"),
        **dict.fromkeys(["data folder", "downloads folder"], "failed"),
    }


async def test_each_failure_is_found_though_others_come_first(doctor, database_url):
    findings = await doctor(
        REMEMBOT_DATABASE_URL=f"{database_url} dbname=absent",
        REMEMBOT_EMBEDDER="multilingual",
        REMEMBOT_MODEL="absent",
        REMEMBOT_FALLBACK_MODEL="chat",
        TELEGRAM_BOT_TOKEN="1:wrong",
        DISCORD_BOT_TOKEN="wrong",
    )
    assert amiss(findings) == dict.fromkeys(
        ["database", "embedder", "model", "Telegram token", "Discord token"], "failed"
    )


async def test_a_bad_address_is_not_replaced_by_the_default(doctor, model, monkeypatch):
    findings = await doctor(
        OPENAI_BASE_URL="localhost", OPENAI_API_KEY="sk-1", REMEMBOT_DATABASE_URL="nonsense"
    )
    assert amiss(findings) == {"settings": "failed"} | dict.fromkeys(
        ["model", "speech model", "database"], "skipped"
    )
    assert model.calls == []


async def test_migrations_are_reported_and_never_applied(doctor, database_url, new_database):
    empty = new_database("template0")
    assert amiss(await doctor(REMEMBOT_DATABASE_URL=empty)) == {"migrations": "warning"}
    with psycopg.connect(empty) as conn:
        assert conn.execute("select from pg_tables where schemaname = 'public'").fetchall() == []
    with psycopg.connect(database_url) as conn:
        conn.execute("insert into schema_migrations (name) values ('remembot/9999_future.sql')")
    assert "newer Remembot" in (await doctor())["migrations"].summary


async def test_foreign_text_calls_for_another_embedder_while_the_bot_runs_on(doctor, bot):
    for number in range(5):
        await bot.tell(ANA, f"Мою кошку зовут Мурка {number}")
    findings = await doctor()
    assert amiss(findings) == {"languages": "warning"}
    assert "REMEMBOT_EMBEDDER=multilingual" in findings["languages"].fix
    assert "Мурка" not in str(findings)
    assert await bot.tell(ANA, "Still there?") == capable({"messages": []})


async def test_a_spent_budget_and_an_unusable_backup_folder_fail(doctor, database_url):
    with psycopg.connect(database_url) as conn:
        conn.execute("insert into activity (hour, tokens) values (now(), 9)")
    findings = await doctor(REMEMBOT_DAILY_TOKENS=5, REMEMBOT_BACKUP_DIR=".env/copies")
    assert amiss(findings) == {"running bot": "failed", "backups": "failed"}
    assert "budget (5) is spent" in findings["running bot"].summary


async def test_the_command_reports_an_unreadable_file_as_json_and_fails(shell):
    (shell.folder / ".env").write_text("sk-pasted-alone\n")
    result = await shell.run("doctor", "--json")
    report = json.loads(result.out)
    assert (result.status, report["ok"]) == (1, False)
    assert "Line 1" in report["checks"][0]["summary"]
    assert "sk-pasted" not in result.out + result.err


async def test_the_servers_log_is_silenced_where_that_is_allowed_and_is_reported_elsewhere(
    doctor, database_url
):
    role = f"plain_{secrets.token_hex(4)}"
    with psycopg.connect(database_url, autocommit=True) as conn:
        conn.execute(f"create role {role} login; grant select on all tables in schema public to {role}")
        conn.execute(f"alter database {conn.info.dbname} set log_min_error_statement = error")
        conn.execute(f"alter database {conn.info.dbname} set log_parameter_max_length_on_error = -1")
    async with open_pool(database_url, 1) as pool, pool.connection() as conn:
        assert await fetch_value(conn, "show log_min_error_statement") == "panic"
    assert (await doctor())["database log"].status == "ok"
    finding = (await doctor(REMEMBOT_DATABASE_URL=make_conninfo(database_url, user=role)))["database log"]
    assert finding.fix.endswith(f'run: ALTER ROLE "{role}" SET log_min_error_statement = panic;')
