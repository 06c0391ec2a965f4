"""Reading what a browser sends."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import BodyPartReader, MultipartReader, hdrs, web
from aiohttp.http import HttpProcessingError

from remembot.base.text import as_number, clean

_PARTS = web.RequestKey("parts", MultipartReader)
_LONGEST_FIELD = 64 * 1024
_MOST_PARTS = 16
_BLOCK = 256 * 1024


class FileTooLarge(Exception):
    """Holds the file's name."""


async def field(request: web.Request, name: str) -> str:
    """Of a form without files, which aiohttp would store whole before anyone had been recognised."""
    if request.content_type != "application/x-www-form-urlencoded":
        return ""
    with _well_formed():
        return clean(str((await request.post()).get(name, ""))).strip()


async def id_field(request: web.Request, name: str) -> int:
    if (id := as_number(await field(request, name))) is None:
        raise web.HTTPBadRequest(text=f"The form's {name} is not a number.")
    return id


async def leading_field(request: web.Request, name: str) -> str:
    """In an upload it must come first. The rest stays unread, for `receive_upload`."""
    if request.content_type != "multipart/form-data":
        return await field(request, name)
    with _well_formed():
        request[_PARTS] = await request.multipart()
        part = await request[_PARTS].next()
        return await _text(part) if isinstance(part, BodyPartReader) and part.name == name else ""


async def receive_upload(request: web.Request, path: Path, largest: int) -> tuple[str, dict[str, str]]:
    """Streams the one file to `path`. Returns its name, empty if none was chosen, and the other fields."""
    name, fields = "", dict[str, str]()
    if _PARTS not in request:
        return name, fields
    with _well_formed():
        for _ in range(_MOST_PARTS):
            if not isinstance(part := await request[_PARTS].next(), BodyPartReader):
                return name, fields
            if not (file_name := _file_name(part)):
                fields[part.name or ""] = await _text(part)
            elif name:
                raise web.HTTPBadRequest(text="Send one file at a time.")
            elif await _save(part, path, largest):
                name = file_name
            else:
                raise FileTooLarge(file_name)
    raise web.HTTPBadRequest(text="The form has too many fields.")


def _file_name(part: BodyPartReader) -> str:
    """A browser escapes only quotes and line breaks. aiohttp expects more, and loses names such as `a;b;c`."""
    if found := re.search(r';\s*filename="(.*)"\s*$', part.headers.get(hdrs.CONTENT_DISPOSITION, "")):
        return clean(found[1]).replace("%22", '"').replace("%0A", " ").replace("%0D", " ")
    return clean(part.filename or "")


async def _save(part: BodyPartReader, path: Path, largest: int) -> bool:
    with path.open("wb") as file:
        while not part.at_eof():
            block = await part.read_chunk(_BLOCK)
            if file.tell() + len(block) > largest:
                return False
            await asyncio.to_thread(file.write, block)
    return True


async def _text(part: BodyPartReader) -> str:
    content = b""
    while not part.at_eof():
        content += await part.read_chunk()
        if len(content) > _LONGEST_FIELD:
            raise web.HTTPBadRequest(text=f"A field is longer than {_LONGEST_FIELD >> 10} KB.")
    return clean(content.decode(errors="replace"))


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, AssertionError, ConnectionError, HttpProcessingError):
        raise web.HTTPBadRequest(text="The form was garbled or cut short. Send it again.") from None
