"""`remembot import`."""

import io
import sys
from argparse import Namespace
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from remembot.base.contract import Person
from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.base.text import as_number
from remembot.models.errors import EmbedderError
from remembot.search.backfill import backfill
from remembot.service.history.accounts import latest_name, own_accounts
from remembot.service.history.importer import Importer
from remembot.service.history.past_messages import Skip
from remembot_adapters.app.installation import Installation, open_installation
from remembot_adapters.cli.consolidate import consolidate_now
from remembot_adapters.history import HistoryFile
from remembot_adapters.history.telegram_bots import TelegramBots
from remembot_adapters.history.zipped import conversations_in
from remembot_adapters.telegram.settings import TelegramSettings

_PROBLEMS_SHOWN = 100


async def import_history(settings: Settings, arguments: Namespace) -> int:
    assert isinstance(settings, TelegramSettings)
    token = settings.telegram_token.get_secret_value() if settings.telegram_token else ""
    bot_id = as_number(token.partition(":")[0])
    bots = {_person_key(settings, "--bot", key) for key in arguments.bot}
    not_bots = {_person_key(settings, "--not-bot", key) for key in arguments.not_bot}
    user = None if arguments.user is None else _person_key(settings, "--user", arguments.user)
    console = Console(stderr=True, soft_wrap=True)
    async with open_installation(settings) as installation:
        owner = await _owner(installation, user, arguments.name, console) if user else None
        files = [
            HistoryFile(part, bot_id, owner)
            for path in map(Path, arguments.files)
            for part in conversations_in(path) or (path,)
        ]
        bots.update(await own_accounts(installation.pool), [f"telegram:{bot_id}"] if bot_id else [])
        with console.status("Looking for bots"):
            found_bots = await _find_bots(files, but=bots | not_bots)
        importer = Importer(
            installation.pool,
            summarise=arguments.consolidate and bool(installation.consolidator),
            bots=bots.union(found_bots),
        )
        problems = 0
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            for file in files:
                problems += await _read(importer, file, progress)
            await importer.finish()
            await _embed(installation, importer.added.total(), progress)
            await importer.tidy()
        _print_count(importer, found_bots, problems)
        if arguments.consolidate:
            await consolidate_now(installation)
    return 1 if problems else 0


def _person_key(settings: Settings, option: str, text: str) -> str:
    if not (key := settings.key_grammar.person(text)):
        raise SetupError(f"{option} is {text!r}, not an account's key such as telegram:123 or discord:456.")
    return key


async def _owner(installation: Installation, key: str, name: str | None, console: Console) -> Person:
    if not (name := name or await latest_name(installation.pool, key)):
        name = key.partition(":")[2]
        console.out(
            f"No message of {key} is stored, and --name is not given, so they are called {name}.",
            highlight=False,
        )
    return Person(key, name)


async def _find_bots(files: list[HistoryFile], but: set[str]) -> dict[str, str]:
    bots = TelegramBots()
    for file in files:
        await file.show_to(bots)
    return {key: name for key, name in bots.found.items() if key not in but}


async def _read(importer: Importer, file: HistoryFile, progress: Progress) -> int:
    """Returns the number of problems."""
    path, count = str(file.path), 0
    task = progress.add_task(escape(Path(path).name), total=file.size)
    async for problems in importer.take(file):
        for problem in problems[: max(_PROBLEMS_SHOWN - count, 0)]:
            place = f"{path}:{problem.line}" if problem.line else path
            progress.console.out(f"{place}: {problem.cause}", highlight=False)
        count += len(problems)
        progress.update(task, completed=file.bytes_read)
    if count > _PROBLEMS_SHOWN:
        progress.console.out(f"{path}: and {count - _PROBLEMS_SHOWN:,} more problems", highlight=False)
    progress.remove_task(task)
    return count


async def _embed(installation: Installation, expected: int, progress: Progress) -> None:
    task = progress.add_task("Embedding", total=expected or None)
    try:
        async for size in backfill(installation.pool, installation.vectors):
            progress.advance(task, size)
    except EmbedderError as error:
        progress.console.out(
            f"The embedder is unavailable ({error}). Keyword search works now, and the running bot adds the vectors later.",
            highlight=False,
        )


def _print_count(importer: Importer, found_bots: dict[str, str], problems: int) -> None:
    print(
        f"Imported {_counted(importer.added.total(), 'message')} into {_counted(len(importer.added), 'chat')}."
    )
    for reason in Skip:
        if count := importer.skipped[reason]:
            print(f"Left out, {reason.value}: {count:,}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name may be in any script
    for key, name in found_bots.items():
        print(f"Taken for a bot: {name!r}. If that is a person, import again with --not-bot {key}")
    if problems:
        print(
            f"{_counted(problems, 'problem')}, listed above. Mend and import again: nothing is stored twice."
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
