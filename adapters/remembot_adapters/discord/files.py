"""Files that people send: describing them, and fetching them from Discord's own hosts only."""

import logging
import mimetypes
from http import HTTPStatus
from pathlib import Path

import aiohttp
import discord
from discord.http import Route
from yarl import URL

from remembot.contract import Attachment
from remembot.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable

log = logging.getLogger(__name__)

_FILE_HOSTS = (URL("https://cdn.discordapp.com"), URL("https://media.discordapp.net"))
_TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10, sock_read=30)


def attachment(name: str, content_type: str | None, size: int | None, url: str) -> Attachment:
    media_type = (content_type or mimetypes.guess_type(name)[0] or "").partition(";")[0]
    return Attachment(name, media_type, size, url)


def attachments(message: discord.Message) -> tuple[Attachment, ...]:
    found = []
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    for part in parts:
        found += [attachment(a.filename, a.content_type, a.size, a.url) for a in part.attachments]
        found += [attachment(f"sticker.{s.format.file_extension}", None, None, s.url) for s in part.stickers]
    return tuple(found)


async def download(session: aiohttp.ClientSession, file: Attachment, to: Path, limit: int) -> None:
    """The address is signed, so no exception may quote it."""
    if (file.size or 0) > limit:
        raise AttachmentTooLarge(limit)
    url = _checked(file.reference)
    try:
        async with session.get(url, timeout=_TIMEOUT, allow_redirects=False) as response:
            if response.status == HTTPStatus.OK:
                return await _receive(response, to, limit)
            if response.status < 500 and response.status not in (408, 429):
                raise AttachmentGone
            cause = f"HTTP {response.status}"
    except (aiohttp.ClientError, TimeoutError) as error:
        cause = type(error).__name__
    raise PlatformUnavailable(f"Discord did not hand over a file ({cause})")


def _checked(reference: str) -> URL:
    try:
        url = URL(reference)
        if url.origin() in (*_FILE_HOSTS, URL(Route.BASE).origin()):
            return url
    except ValueError:
        pass
    log.warning("Did not fetch an attachment that is not on one of Discord's hosts.")
    raise AttachmentGone


async def _receive(response: aiohttp.ClientResponse, to: Path, limit: int) -> None:
    room = limit
    try:
        with to.open("wb") as output:
            while chunk := await response.content.readany():
                if (room := room - len(chunk)) < 0:
                    raise AttachmentTooLarge(limit)
                output.write(chunk)
    except BaseException:
        to.unlink(missing_ok=True)  # noqa: ASYNC240
        raise
