"""`remembot import`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from remembot.importing.history import Skip
from remembot.importing.importer import Importer
from remembot.models.errors import EmbedderError
from remembot.search.backfill import backfill
from remembot.settings import Settings
from remembot.text import as_number
from remembot_adapters.cli.memory import consolidate_now
from remembot_adapters.history import HistoryFile
from remembot_adapters.installation import Installation, open_installation

_PROBLEMS_SHOWN = 100


async def import_history(settings: Settings, arguments: Namespace) -> int:
    token = settings.telegram_token.get_secret_value() if settings.telegram_token else ""
    bot_id = as_number(token.partition(":")[0])
    console = Console(stderr=True, soft_wrap=True)
    async with open_installation(settings) as installation:
        importer = Importer(
            installation.pool, summarise=arguments.consolidate and bool(installation.consolidator)
        )
        problems = 0
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            for path in map(Path, arguments.files):
                problems += await _read(importer, path, bot_id, progress)
            await importer.finish()
            await _embed(installation, importer.added.total(), progress)
            await importer.tidy()
        _print_count(importer, problems)
        if arguments.consolidate:
            await consolidate_now(installation)
    return 1 if problems else 0


async def _read(importer: Importer, path: Path, telegram_bot_id: int | None, progress: Progress) -> int:
    """Returns the number of problems."""
    file, count = HistoryFile(path, telegram_bot_id), 0
    task = progress.add_task(escape(path.name), total=_size(path))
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


def _size(path: Path) -> int | None:
    with suppress(OSError):  # the reader reports it
        return path.stat().st_size or None
    return None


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


def _print_count(importer: Importer, problems: int) -> None:
    print(
        f"Imported {_counted(importer.added.total(), 'message')} into {_counted(len(importer.added), 'chat')}."
    )
    for reason in Skip:
        if count := importer.skipped[reason]:
            print(f"Left out, {reason.value}: {count:,}")
    if problems:
        print(
            f"{_counted(problems, 'problem')}, listed above. Mend and import again: nothing is stored twice."
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
