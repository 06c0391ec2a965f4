"""The global knowledge base: adding, searching and removing."""

import asyncio
import json
import math
import re
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import hdrs, web

from remembot.knowledge.chunks import ReadOptions, Refused
from remembot.knowledge.ingest import Outcome
from remembot.knowledge.reading import LARGEST_FILE
from remembot.operating.global_library import GlobalLibrary
from remembot.text import as_number, clean
from remembot.wording import Words
from remembot_adapters.web.console.forms import FileTooLarge, field, id_field, receive_upload
from remembot_adapters.web.console.quantities import counted
from remembot_adapters.web.console.rendering import done, render

_PAGE = 25
_LINES = "application/x-ndjson"
_PROGRESS_SECONDS = 0.5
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
        ]

    async def _show(self, request: web.Request, status: int = 200, **values: object) -> web.Response:
        question, named = (clean(request.query.get(name, "")).strip() for name in ("q", "name"))
        held = sorted(await self._library.documents(), key=lambda each: each.added_at, reverse=True)
        matching = [document for document in held if named.casefold() in document.name.casefold()]
        pages = max(math.ceil(len(matching) / _PAGE), 1)
        page = min(as_number(request.query.get("page", "")) or 1, pages)
        return render(
            request,
            "knowledge",
            status,
            question=question,
            passages=await self._library.search(question) if question else [],
            held=held,
            named=named,
            documents=matching[(page - 1) * _PAGE : page * _PAGE],
            page=page,
            pages=pages,
            largest=LARGEST_FILE,
            too_large=_explain(_too_large()),
            **{"typed": {}} | values,
        )

    async def _upload(self, request: web.Request) -> web.StreamResponse:
        with TemporaryDirectory(prefix="remembot-") as folder:
            path, fields = Path(folder) / "upload", dict[str, str]()
            try:
                name, fields = await receive_upload(request, path, LARGEST_FILE)
            except FileTooLarge as error:
                return await self._report(request, Outcome(str(error), _too_large()), fields)
            if not name:
                return await self._show(request, 400, problem="Choose a file first.", typed=fields)
            reading = partial(self._library.upload, path, name, self._options(fields))
            if request.headers.get(hdrs.ACCEPT) == _LINES:
                return await _with_progress(request, reading)
            return await self._report(request, await reading(lambda _passages: None), fields)

    async def _fetch(self, request: web.Request) -> web.Response:
        url = await field(request, "url")
        return await self._report(request, await self._library.add_page(url), {"url": url})

    async def _remove(self, request: web.Request) -> web.Response:
        if removed := await self._library.remove(await id_field(request, "id")):
            return done("knowledge", "removed-for-now" if removed.root else "removed")
        return await self._show(request, 404, problem="That document is not in the knowledge base.")

    async def _report(self, request: web.Request, outcome: Outcome, typed: Mapping[str, str]) -> web.Response:
        message = f"{outcome.name}: {_describe(outcome)}"
        if isinstance(outcome.result, Refused):
            return await self._show(request, 422, problem=message, typed=typed)
        return await self._show(request, notice=message)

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
    await send({"text": _describe(outcome), "ok": not isinstance(outcome.result, Refused)})
    return response


def _describe(outcome: Outcome) -> str:
    if isinstance(result := outcome.result, Refused):
        return _explain(result)
    return f"{result.outcome.capitalize()}, {counted(result.document.passages, 'passage')}."


def _explain(refusal: Refused) -> str:
    """Refusals name the command line's options, which are fields here."""
    return re.sub(f"--({'|'.join(_OPTIONS)})", r"the \1 option", refusal.explain(Words("en")))


def _too_large() -> Refused:
    return Refused("file_too_large", megabytes=LARGEST_FILE >> 20)
