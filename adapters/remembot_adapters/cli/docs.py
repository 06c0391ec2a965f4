"""`remembot docs`: the global library. Nothing here reads a chat's or a person's documents."""

import asyncio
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

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.base.text import as_number
from remembot.base.wording import Words
from remembot.erase.erase import erase_documents
from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.documents import Document, Passage
from remembot.knowledge.sources.confluence.space import is_space_front, space_address
from remembot.knowledge.sources.file_names import origin_of
from remembot.knowledge.sources.ingester import Outcome
from remembot.knowledge.sources.kinds import source_meant, without_secrets
from remembot.knowledge.sources.sync import Change, Removed, Syncer
from remembot.knowledge.sources.table import KnownSource
from remembot.knowledge.sources.web.urls import parse_url
from remembot.models.errors import EmbedderError
from remembot_adapters.app.installation import Installation, open_installation, read_options

_say = Words("en")
_PASSWORD_NOT_KEPT = (
    "The password in the address is used once and not kept. For later syncs, put it in "
    "REMEMBOT_LOGIN_DB_PASSWORD and add the source with --login db."
)


async def add(settings: Settings, arguments: Namespace) -> int:
    given = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    chosen = {name: value for name, value in given.items() if value is not None}
    options = replace(read_options(settings), **chosen)

    async def changes(_: Installation, syncer: Syncer) -> AsyncIterator[Change]:
        for target in arguments.targets:
            try:
                source, typed = await asyncio.to_thread(source_meant, target, arguments.kind, arguments.query)
            except DocumentRefused as refusal:
                yield Outcome(without_secrets(target), refusal)
                continue
            if typed:
                print(_PASSWORD_NOT_KEPT, file=sys.stderr)
            async for change in syncer.add(
                replace(source, options=options, login=arguments.login or ""), typed
            ):
                yield change

    return await _carry_out(settings, changes)


async def sync(settings: Settings, arguments: Namespace) -> int:
    async def changes(installation: Installation, syncer: Syncer) -> AsyncIterator[Change]:
        known = await installation.global_library.sources()
        chosen = [_sources_meant(wanted, known) for wanted in arguments.sources] or [known]
        if arguments.sources and not all(chosen):
            missing = without_secrets(arguments.sources[chosen.index([])])
            raise SetupError(f"{_shown(missing)}: no such source. `remembot docs list --sources` shows them.")
        for id in dict.fromkeys(source.id for sources in chosen for source in sources if source.id):
            async for change in syncer.sync(id):
                yield change

    return await _carry_out(settings, changes)


async def list_documents(settings: Settings, arguments: Namespace) -> None:
    async with open_installation(settings) as installation:
        held = [] if arguments.sources else await installation.global_library.documents()
        sources = await installation.global_library.sources()
    if arguments.json:
        print(
            json.dumps(list(map(_described_source, sources) if arguments.sources else map(_described, held)))
        )
        return
    if held:
        print(f"{'ID':>6}  {'Passages':>8}  {'Updated':<10}  Name")
        for each in held:
            print(f"{each.id:>6}  {each.passages:>8,}  {each.added_at:%Y-%m-%d}  {_shown(each.name)}")
    if sources:
        print(end="\n" if held else "")
        _print_sources(sources)
    elif not held:
        print(
            f"No {'sources' if arguments.sources else 'documents'} yet. Add some with: remembot docs add PATH_OR_URL"
        )


def _print_sources(sources: list[KnownSource]) -> None:
    print(f"{'Source':>6}  {'Kind':<10}  {'Documents':>9}  {'Last synced':<16}  Address")
    for each in sources:
        synced = f"{each.synced_at.astimezone():%Y-%m-%d %H:%M}" if each.synced_at else "never"
        print(
            f"{f's{each.id}':>6}  {each.kind:<10}  {each.documents:>9,}  {synced:<16}  {_shown(each.address)}"
        )
        for label, text in (
            ("Query", each.query),
            ("Login", each.login),
            ("Failed", each.error),
            ("Note", each.note),
        ):
            if text:
                print(f"{'':8}{label}: {_shown(text)}")


async def remove(settings: Settings, arguments: Namespace) -> int:
    status, chosen, whole = 0, dict[int, Document](), list[KnownSource]()
    async with open_installation(settings) as installation:
        library = installation.global_library
        held, known = await library.documents(), await library.sources()
        for wanted in arguments.names:
            try:
                if not _named(wanted, held) and (sources := _sources_meant(wanted, known)):
                    whole += _unambiguous(sources)
                else:
                    chosen |= {document.id: document for document in _meant(wanted, held)}
            except SetupError as error:
                print(_shown(f"{without_secrets(wanted)}: {error}"), file=sys.stderr)
                status = 1
        async with installation.pool.connection() as conn:
            await erase_documents(conn, chosen.values())
        for id in dict.fromkeys(source.id for source in whole if source.id):
            source, removed = await library.remove_source(id)
            chosen |= {document.id: document for document in removed}
            if source and not removed:
                print(f"Removed {_shown(source.address)}")
    for document in chosen.values():
        print(f"Removed {_shown(document.name)}")
    kept_roots = {document.root for document in held if document.root and document.id not in chosen}
    if any(document.root in kept_roots for document in chosen.values()):
        print(
            "A sync of its source passes over a removed document until you add it by name.", file=sys.stderr
        )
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
    settings: Settings, changes: Callable[[Installation, Syncer], AsyncIterator[Change]]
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

            async for change in changes(installation, await installation.global_library.syncer(show)):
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


def _report(change: Change) -> str:
    """Prints what happened, and returns the word under which it is counted."""
    name = _shown(change.name)
    if isinstance(change, Removed):
        print(f"Removed {name}")
        return "removed"
    if isinstance(change.result, DocumentRefused):
        kind = "skipped" if change.minor else "refused"
        print(f"{kind.capitalize()} {name}: {_shown(change.result.explain(_say))}", file=sys.stderr)
        return kind
    kind, count = change.result.outcome, change.result.document.passages
    if kind != "unchanged":
        print(f"{kind.capitalize()} {name} ({count:,} passage{'' if count == 1 else 's'})")
        if unread := change.result.document.explain_unread(_say):
            print(f"  {_shown(unread)}")
    return kind


async def _finish_embedding(installation: Installation) -> None:
    try:
        await installation.library.backfill()
    except EmbedderError as error:
        print(
            f"The embedder is unavailable ({error}). Search is by keywords until the bot or a sync adds the vectors.",
            file=sys.stderr,
        )


def _places(wanted: str) -> set[str]:
    """The spellings under which a path or URL may be stored."""
    places = {wanted, origin_of(Path(wanted))} if wanted else set()
    with suppress(DocumentRefused):
        place = str(parse_url(wanted))
        places = {place, place.removesuffix("/"), place + "/"}
    return places


def _sources_meant(wanted: str, known: list[KnownSource]) -> list[KnownSource]:
    places = _places(wanted)
    if "://" in wanted:
        with suppress(DocumentRefused):
            places.add(source_meant(wanted, query="")[0].address)
    with suppress(DocumentRefused):  # a page's address must not stand for its whole space
        if is_space_front(url := parse_url(wanted)):
            places.add(space_address(url))
    return [each for each in known if f"s{each.id}" == wanted or each.address in places]


def _unambiguous(sources: list[KnownSource]) -> list[KnownSource]:
    if len({source.query for source in sources}) > 1:
        choices = ", ".join(f"s{each.id} ({each.query})" for each in sources)
        raise SetupError(f"several sources match. Give one's id: {choices}")
    return sources


def _named(wanted: str, held: list[Document]) -> list[Document]:
    return [each for each in held if each.name == wanted or each.id == as_number(wanted)]


def _meant(wanted: str, held: list[Document]) -> list[Document]:
    """One document, by its name, id, path or URL."""
    places = _places(wanted)
    found = _named(wanted, held) or [each for each in held if places & {each.origin, each.url}]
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
        "source": f"s{document.source_id}" if document.source_id else None,
        "options": asdict(document.options),
        "unread": [part.explain(_say) for part in document.unread],
        "added_at": document.added_at.isoformat(),
        "checked_at": document.checked_at.isoformat(),
    }


def _described_source(source: KnownSource) -> dict[str, Any]:
    times = {"tried_at": source.tried_at, "synced_at": source.synced_at}
    return {
        "id": f"s{source.id}",
        "kind": source.kind,
        "address": source.address,
        "query": source.query or None,
        "login": source.login or None,
        "documents": source.documents,
        "error": source.error or None,
    } | {name: time and time.isoformat() for name, time in times.items()}


def _place(passage: Passage) -> str:
    page, row = passage.page and f"page {passage.page}", passage.row and f"row {passage.row}"
    return " · ".join(part for part in (passage.link or passage.source, passage.section, page, row) if part)


def _shown(text: str) -> str:
    """One line, without the control characters that a page or a file's name could aim at the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
