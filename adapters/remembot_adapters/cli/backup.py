"""`remembot backup` and `remembot restore`."""

import getpass
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from remembot.base.errors import SetupError
from remembot.base.recipients import recipient
from remembot.base.settings import Settings
from remembot.db.backup.dump import back_up
from remembot.db.backup.encryption import Keys, Plaintext, identities, needs_passphrase
from remembot.db.embedded import embedded_database, postgres_bin
from remembot.db.pool import open_pool, patiently
from remembot.erase.restore import erase_again
from remembot.service.operator.restore import restore_installation


async def backup(settings: Settings, arguments: Namespace) -> None:
    path = Path(arguments.file)
    asked = arguments.passphrase or arguments.passphrase_file
    keys = Keys(
        [recipient(text) for text in arguments.recipient],
        _passphrase(arguments.passphrase_file, confirm=True) if asked else None,
    )
    async with _database(settings) as (url, programs):
        try:
            await back_up(url, programs, path, keys, overwrite=arguments.overwrite)
        except OSError as error:
            raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"Wrote {path}, {'encrypted' if keys.keys or keys.passphrase else 'not encrypted'}.")


async def restore(settings: Settings, arguments: Namespace) -> None:
    source = _source(arguments)
    async with _database(settings) as (url, programs):
        await restore_installation(
            url, programs, source, replace=arguments.replace, answer_queued=arguments.answer_queued
        )
        async with open_pool(url, 1) as pool:
            await patiently(pool, erase_again)
    since = (
        "What this installation had erased stays erased"
        if arguments.replace
        else "Anything forgotten since it was made is back"
    )
    print(f"Restored {source.path}. {since}.")


def _source(arguments: Namespace) -> Plaintext:
    path = Path(arguments.file)
    try:
        if path.exists() and not path.is_file():
            raise SetupError(
                f"{path} is not a regular file. A backup is read more than once, so name a file."
            )
        if needs_passphrase(path):
            return Plaintext(path, Keys(passphrase=_passphrase(arguments.passphrase_file, confirm=False)))
        return Plaintext(path, Keys([key for name in arguments.identity for key in identities(Path(name))]))
    except OSError as error:
        raise SetupError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _passphrase(file: str | None, *, confirm: bool) -> str:
    if file:
        try:
            passphrase = Path(file).read_text("utf-8-sig").partition("\n")[0]
        except OSError as error:
            raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
        except UnicodeError:
            raise SetupError(f"{file} is not text in UTF-8.") from None
    elif sys.stdin.isatty():
        passphrase = getpass.getpass("Passphrase: ")
        if confirm and getpass.getpass("Again: ") != passphrase:
            raise SetupError("The passphrases differ.")
    else:
        raise SetupError("There is no terminal to ask for the passphrase. Use --passphrase-file.")
    if not passphrase:
        raise SetupError("The passphrase is empty.")
    return passphrase


@asynccontextmanager
async def _database(settings: Settings) -> AsyncIterator[tuple[str, Path]]:
    """Its address, and the folder of PostgreSQL's programs."""
    programs = await postgres_bin(settings.postgres_bin)
    if settings.database_url:
        yield settings.database_url.get_secret_value(), programs
    else:
        async with embedded_database(settings.data_dir, settings.postgres_bin) as url:
            yield url, programs
