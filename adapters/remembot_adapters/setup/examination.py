"""Every check, in the order in which doctor reports them."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator

import psycopg

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.pool import connect
from remembot_adapters.app.platforms import SERVICES, VARIABLES
from remembot_adapters.setup.checks.backups import check_backups
from remembot_adapters.setup.checks.embedder import check_embedder, check_languages, sample_languages
from remembot_adapters.setup.checks.ocr import check_ocr
from remembot_adapters.setup.checks.outside import check_mcp, check_search
from remembot_adapters.setup.checks.running import check_running
from remembot_adapters.setup.checks.speech import check_speech
from remembot_adapters.setup.checks.storage import (
    check_database,
    check_disk,
    check_migrations,
    check_server_log,
    database_url,
)
from remembot_adapters.setup.configuration import QUIET, Configuration, log_discreetly
from remembot_adapters.setup.envfile import ENV_FILE
from remembot_adapters.shared.findings import Finding


async def examine() -> AsyncIterator[Finding]:
    try:
        configuration = Configuration.read()
    except SetupError as error:
        yield Finding.of("settings", error)
        yield Finding("everything else", "skipped", "The settings cannot be read.")
        return
    settings = configuration.settings
    log_discreetly(settings, QUIET)
    for finding in _settings(configuration):
        yield finding

    def blocked(check: str, *prefixes: str) -> Finding | None:
        """The default is no stand-in for a bad value: it would send a key to a server that nobody chose."""
        bad = [VARIABLES[name] for name in configuration.faults if name.startswith(prefixes)]
        return Finding(check, "skipped", f"Mend {' and '.join(bad)} first.") if bad else None

    samples = None
    if skipped := blocked("database", "database", "data_dir", "postgres"):
        yield skipped
    else:
        findings, samples = await _database(settings, blocked("backups", "backup"))
        for finding in findings:
            yield finding

    at_model_server = ["openai"] if settings.embedder.startswith("openai:") else []
    if skipped := blocked("embedder", "embedder", *at_model_server):
        yield skipped
    else:
        finding, multilingual = await check_embedder(settings)
        yield finding
        if samples and multilingual is not None:
            yield check_languages(samples, multilingual)

    at_model_server = ["openai"] if (settings.speech_model or "").startswith("openai:") else []
    yield blocked("speech model", "speech", *at_model_server) or await check_speech(settings)

    yield blocked("scanned pages", "ocr") or await asyncio.to_thread(check_ocr, settings)

    if skipped := blocked("model", "openai", "model", "fallback"):
        yield skipped
    else:
        from remembot_adapters.setup.checks.models import check_models

        async for finding in check_models(settings):
            yield finding

    if settings.search_url:
        yield await check_search(settings.search_url)
    for finding in await check_mcp(settings):
        yield finding

    for platform, service in SERVICES.items():
        check = f"{platform.title} token"
        if skipped := blocked(check, platform.name):
            yield skipped
        elif not getattr(settings, platform.token):
            yield Finding(check, "skipped", f"{VARIABLES[platform.token]} is not set.")
        else:
            try:
                account = await service.look_up(settings)
            except SetupError as error:
                yield Finding.of(check, error)
            else:
                for finding in (account.token, *account.switches):
                    yield finding

    for finding in [skipped] if (skipped := blocked("data folder", "data_dir")) else check_disk(settings):
        yield finding


def _settings(configuration: Configuration) -> Iterator[Finding]:
    for fault in configuration.faults.values():
        yield Finding.of("settings", fault)
    if not configuration.faults:
        yield Finding("settings", "ok", "All values are valid.")
    for remark in configuration.remarks:
        yield Finding.of("settings", remark, "warning")
    # A service may read a file of root's through its group.
    own = os.name == "posix" and ENV_FILE.is_file() and ENV_FILE.stat().st_uid == os.geteuid()
    if os.name == "posix" and ENV_FILE.is_file() and ENV_FILE.stat().st_mode & (0o077 if own else 0o007):
        summary = f"Other users of this machine may open {ENV_FILE}."
        yield Finding("settings", "warning", summary, f"Run `chmod {'600' if own else 'o-rwx'} {ENV_FILE}`.")


async def _database(
    settings: Settings, backups_skipped: Finding | None
) -> tuple[list[Finding], dict[str, list[bool]] | None]:
    findings, samples = [], None
    try:
        async with database_url(settings) as url, await connect(url) as conn:
            await conn.execute("set statement_timeout = '20s'")  # a migration may hold a lock
            findings.append(await check_database(conn, settings))
            if settings.database_url:
                findings.append(await check_server_log(conn))
            findings.append(await check_migrations(conn))
            if findings[-1].status == "ok":
                samples = await sample_languages(conn)
                findings += [
                    backups_skipped or await check_backups(conn, settings),
                    *await check_running(conn, settings),
                ]
    except SetupError as error:
        findings.append(Finding.of("database", error))
    except psycopg.Error as error:
        fix = "See the server's log, and check that Remembot's user owns the database and its tables."
        findings.append(Finding("database", "failed", f"A query failed ({type(error).__name__}).", fix))
    return findings, samples
