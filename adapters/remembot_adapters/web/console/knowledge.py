"""The global knowledge base: adding, searching and removing."""

import asyncio
import json
import math
import re
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from aiohttp import hdrs, web

from remembot.base.scratch import scratch_file
from remembot.base.text import as_number, clean
from remembot.base.wording import Words
from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.reading import LARGEST_FILE
from remembot.knowledge.sources.ingester import Outcome
from remembot.knowledge.sources.table import KnownSource
from remembot.search.terms import fold
from remembot.service.operator.actions import Done, Refused
from remembot.service.operator.global_library import NAME_TAKEN, GlobalLibrary
from remembot_adapters.web.console.actions import carry_out
from remembot_adapters.web.console.forms import FileTooLarge, field, id_field, receive_upload
from remembot_adapters.web.console.pages import render
from remembot_adapters.web.console.quantities import counted

_PAGE = 25
_LINES = "application/x-ndjson"
_PROGRESS_SECONDS = 0.5
_NO_SOURCE = "That source is no longer in the knowledge base."
_OPTIONS = ("encoding", "delimiter", "columns", "jq")

Reading = Callable[[Callable[[int], None]], Coroutine[None, None, Outcome]]
"""Takes a function to which it reports the passages so far."""


class KnowledgePages:
    def __init__(self, library: GlobalLibrary) -> None:
        self._library = library

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/knowledge", self._show),
            web.post("/knowledge/upload", self._upload),
            web.post("/knowledge/fetch", self._fetch),
            web.post("/knowledge/remove", self._remove),
            web.post("/knowledge/sources/sync", self._sync_source),
            web.post("/knowledge/sources/remove", self._remove_source),
        ]

    async def _show(self, request: web.Request, status: int = 200, **values: object) -> web.Response:
        question, named = (clean(request.query.get(name, "")).strip() for name in ("q", "name"))
        held = sorted(await self._library.documents(), key=lambda each: each.added_at, reverse=True)
        matching = [document for document in held if fold(named) in fold(document.name)]
        pages = max(math.ceil(len(matching) / _PAGE), 1)
        page = min(as_number(request.query.get("page", "")) or 1, pages)
        return render(
            request,
            "knowledge",
            status,
            question=question,
            passages=await self._library.search(question) if question else [],
            held=held,
            sources=await self._library.sources(),
            named=named,
            documents=matching[(page - 1) * _PAGE : page * _PAGE],
            page=page,
            pages=pages,
            say=Words("en"),
            largest=LARGEST_FILE,
            too_large=_explain(_too_large()),
            **{"typed": {}} | values,
        )

    async def _upload(self, request: web.Request) -> web.StreamResponse:
        with scratch_file() as path:
            fields = dict[str, str]()
            try:
                name, fields = await receive_upload(request, path, LARGEST_FILE)
            except FileTooLarge as error:
                return await self._report(request, Outcome(str(error), _too_large()), fields)
            if not name:
                return await self._show(request, 400, problem="Choose a file first.", typed=fields)
            if (meant := fields.get("meant_for", name)) != name and any(
                map(fields.get, (*_OPTIONS, "same_name"))
            ):
                problem = f"The options were for {meant}, so {name} was not added. They are cleared: choose it again."
                return await self._show(request, 409, problem=problem)
            reading = partial(
                self._library.upload, path, name, self._options(fields), fields.get("same_name", "")
            )
            if request.headers.get(hdrs.ACCEPT) == _LINES:
                return await _with_progress(request, reading)
            return await self._report(
                request, await reading(lambda _passages: None), fields | {"meant_for": name}
            )

    async def _fetch(self, request: web.Request) -> web.Response:
        url, whole_site = await field(request, "url"), bool(await field(request, "site"))

        async def fetch() -> Done:
            outcome = await self._library.add_from_web(url, whole_site=whole_site)
            if isinstance(outcome, KnownSource):
                return Done(f"{outcome.address} will be read in the background. Sources shows how it goes.")
            if isinstance(outcome.result, DocumentRefused):
                raise Refused(_named(outcome))
            return Done(_named(outcome))

        try:
            return await carry_out(request, fetch, "knowledge")
        except Refused as refusal:
            return await self._show(
                request, 422, problem=str(refusal), typed={"url": url, "site": whole_site}
            )

    async def _remove(self, request: web.Request) -> web.Response:
        id = await id_field(request, "id")

        async def remove() -> Done:
            if not (removed := await self._library.remove(id)):
                return Done("That document is no longer in the knowledge base.")
            passed_over = " A sync of its source passes over it until you add it by name."
            return Done(f"{removed.name} was removed.{passed_over if removed.root else ''}")

        view = {name: await field(request, name) for name in ("q", "name", "page")}
        return await carry_out(request, remove, "knowledge", **view)

    async def _sync_source(self, request: web.Request) -> web.Response:
        id = await id_field(request, "id")

        async def sync() -> Done:
            source = await self._library.want_sync(id)
            return Done(f"{source.address} will be synced in the background." if source else _NO_SOURCE)

        return await carry_out(request, sync, "knowledge")

    async def _remove_source(self, request: web.Request) -> web.Response:
        id = await id_field(request, "id")

        async def remove() -> Done:
            source, held = await self._library.remove_source(id)
            return Done(
                f"{source.address} was removed, with {counted(len(held), 'document')}."
                if source
                else _NO_SOURCE
            )

        return await carry_out(request, remove, "knowledge")

    async def _report(self, request: web.Request, outcome: Outcome, typed: Mapping[str, str]) -> web.Response:
        async def added() -> Done:
            return Done(_named(outcome))

        if isinstance(outcome.result, DocumentRefused):
            return await self._show(request, 422, problem=_named(outcome), typed=typed)
        return await carry_out(request, added, "knowledge")

    def _options(self, fields: Mapping[str, str]) -> ReadOptions:
        encoding, delimiter, columns, jq = (fields.get(name, "") for name in _OPTIONS)
        names = tuple(name.strip() for name in re.split("[,，]", columns) if name.strip())
        return replace(
            self._library.usual_options,
            encoding=encoding.strip() or None,
            delimiter=delimiter or None,
            columns=names or None,
            jq=jq.strip() or None,
        )


async def _with_progress(request: web.Request, reading: Reading) -> web.StreamResponse:
    """A line of JSON at intervals, and the outcome last. The reading goes on if the browser leaves."""
    response = web.StreamResponse(headers={hdrs.CONTENT_TYPE: _LINES, "X-Accel-Buffering": "no"})
    progress: dict[str, object] = {"text": "Reading…"}

    async def send(line: Mapping[str, object]) -> None:
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(json.dumps(line).encode() + b"\n")

    task = asyncio.create_task(reading(lambda n: progress.update(text=f"Reading… {counted(n, 'passage')}")))
    try:
        while not (await asyncio.wait([task], timeout=_PROGRESS_SECONDS))[0]:
            await send(progress)
    finally:
        task.cancel()
    outcome = task.result()
    reason = outcome.result.reason if isinstance(outcome.result, DocumentRefused) else None
    await send(
        {"text": _describe(outcome), "ok": not reason, "taken": reason == NAME_TAKEN, "name": outcome.name}
    )
    return response


def _named(outcome: Outcome) -> str:
    return f"{outcome.name}: {_describe(outcome)}"


def _describe(outcome: Outcome) -> str:
    if isinstance(result := outcome.result, DocumentRefused):
        return _explain(result)
    unread = result.document.explain_unread(Words("en"))
    return f"{result.outcome.capitalize()}, {counted(result.document.passages, 'passage')}. {unread}".rstrip()


def _explain(refusal: DocumentRefused) -> str:
    """Refusals name the command line's options, which are fields here."""
    return re.sub(f"--({'|'.join(_OPTIONS)})", r"the \1 option", refusal.explain(Words("en")))


def _too_large() -> DocumentRefused:
    return DocumentRefused("file_too_large", megabytes=LARGEST_FILE >> 20)
