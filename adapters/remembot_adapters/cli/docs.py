"""`remembot docs`: the global library. Nothing here reads a chat's or a person's documents."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from remembot.errors import SetupError
from remembot.knowledge import documents
from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.documents import Document, Passage
from remembot.knowledge.folders import origin_of
from remembot.knowledge.ingest import Outcome
from remembot.knowledge.syncing import GLOBAL, Removed, Sources
from remembot.knowledge.web.urls import parse_url
from remembot.models.errors import EmbedderError
from remembot.privacy.erase import erase_documents
from remembot.settings import Settings
from remembot.text import as_number
from remembot.wording import Words
from remembot_adapters.installation import Installation, open_installation, read_options

_say = Words("en")


async def add(settings: Settings, arguments: Namespace) -> int:
    given = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    chosen = {name: value for name, value in given.items() if value is not None}
    options = replace(read_options(settings), **chosen)

    async def changes(sources: Sources) -> AsyncIterator[Outcome]:
        for target in arguments.targets:
            async for outcome in sources.add(target, options, site=arguments.site):
                yield outcome

    return await _carry_out(settings, changes)


async def sync(settings: Settings, _arguments: Namespace) -> int:
    return await _carry_out(settings, Sources.sync)


async def list_documents(settings: Settings, arguments: Namespace) -> None:
    async with open_installation(settings) as installation, installation.pool.connection() as conn:
        held = await documents.in_home(conn, GLOBAL)
    if arguments.json:
        print(json.dumps([_described(document) for document in held]))
    elif not held:
        print("No documents yet. Add some with: remembot docs add PATH_OR_URL")
    else:
        print(f"{'ID':>6}  {'Passages':>8}  {'Updated':<10}  Name")
        for each in held:
            print(f"{each.id:>6}  {each.passages:>8,}  {each.added_at:%Y-%m-%d}  {_shown(each.name)}")


async def remove(settings: Settings, arguments: Namespace) -> int:
    status, chosen = 0, dict[int, Document]()
    async with open_installation(settings) as installation, installation.pool.connection() as conn:
        held = await documents.in_home(conn, GLOBAL)
        for wanted in arguments.names:
            try:
                chosen |= {document.id: document for document in _meant(wanted, held)}
            except SetupError as error:
                print(_shown(f"{wanted}: {error}"), file=sys.stderr)
                status = 1
        await erase_documents(conn, chosen)
    for document in chosen.values():
        print(f"Removed {_shown(document.name)}")
    kept_roots = {document.root for document in held if document.root and document.id not in chosen}
    if any(document.root in kept_roots for document in chosen.values()):
        print("The next sync brings back whatever is still in an added folder or site.", file=sys.stderr)
    return status


async def search(settings: Settings, arguments: Namespace) -> None:
    async with open_installation(settings) as installation:
        passages = await installation.global_library.search(" ".join(arguments.question))
    if arguments.json:
        print(json.dumps([asdict(passage) for passage in passages]))
    else:
        blocks = [f"{_shown(_place(each))}\n  {_shown(each.text)}" for each in passages]
        print("\n\n".join(blocks) or "Nothing in the documents matches.")


async def _carry_out(
    settings: Settings, changes: Callable[[Sources], AsyncIterator[Outcome | Removed]]
) -> int:
    console, tally = Console(stderr=True, soft_wrap=True), Counter[str]()
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    async with open_installation(settings) as installation:
        with Progress(
            *columns,
            console=console,
            transient=True,
            disable=not console.is_terminal,
            redirect_stdout=sys.stdout.isatty(),
        ) as progress:
            task = progress.add_task("Starting", total=None)

            def show(name: str, passages: int) -> None:
                so_far = f" ({passages:,} passages)" if passages else ""
                progress.update(task, description=f"{tally.total():,} done · {_shown(name)}{so_far}")

            sources = await Sources.load(installation.pool, installation.ingester, settings.data_dir, show)
            async for change in changes(sources):
                tally[_report(change)] += 1
                show(change.name, 0)
            show("embedding", 0)
            await _finish_embedding(installation)
    print(
        ", ".join(f"{count:,} {kind}" for kind, count in tally.items()) + "."
        if tally
        else "No documents yet."
    )
    return 1 if tally["refused"] else 0


def _report(change: Outcome | Removed) -> str:
    """Prints what happened, and returns the word under which it is counted."""
    name = _shown(change.name)
    if isinstance(change, Removed):
        print(f"Removed {name}")
        return "removed"
    if isinstance(change.result, Refused):
        kind = "skipped" if change.minor else "refused"
        print(f"{kind.capitalize()} {name}: {_shown(change.result.explain(_say))}", file=sys.stderr)
        return kind
    kind, count = change.result.outcome, change.result.document.passages
    if kind != "unchanged":
        print(f"{kind.capitalize()} {name} ({count:,} passage{'' if count == 1 else 's'})")
    return kind


async def _finish_embedding(installation: Installation) -> None:
    try:
        await installation.library.backfill()
    except EmbedderError as error:
        print(
            f"The embedder is unavailable ({error}). Search is by keywords until the bot or a sync adds the vectors.",
            file=sys.stderr,
        )


def _meant(wanted: str, held: list[Document]) -> list[Document]:
    """One document by its name, id, path or URL, or all of a folder or site."""
    place = origin_of(Path(wanted)) if wanted else None
    with suppress(Refused):
        place = str(parse_url(wanted))
    found = [each for each in held if each.name == wanted or each.id == as_number(wanted)]
    if not found and place:
        places = {place, place.removesuffix("/"), place + "/"} - {""}
        if placed := [each for each in held if places & {each.origin, each.root}]:
            return placed
    found = found or [each for each in held if each.name.endswith(f"/{wanted}")]
    if len(found) > 1:
        choices = ", ".join(f"{each.id} ({each.origin})" for each in found)
        raise SetupError(f"several documents match. Give one's path or id: {choices}")
    if not found:
        raise SetupError("no such document. `remembot docs list` shows them.")
    return found


def _described(document: Document) -> dict[str, Any]:
    shown = ("id", "name", "title", "origin", "url", "root", "size", "passages")
    return {name: getattr(document, name) for name in shown} | {
        "options": asdict(document.options),
        "added_at": document.added_at.isoformat(),
        "checked_at": document.checked_at.isoformat(),
    }


def _place(passage: Passage) -> str:
    page, row = passage.page and f"page {passage.page}", passage.row and f"row {passage.row}"
    return " · ".join(part for part in (passage.url or passage.source, passage.section, page, row) if part)


def _shown(text: str) -> str:
    """One line, without the control characters that a page or a file's name could aim at the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
