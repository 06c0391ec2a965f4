"""Files that people send: describing them, and fetching them from Discord's own hosts only."""

import logging
import mimetypes
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

import aiohttp
import discord
from discord.http import Route
from yarl import URL

from remembot.base.contract import Attachment
from remembot.base.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable

log = logging.getLogger(__name__)

_FILE_HOSTS = (URL("https://cdn.discordapp.com"), URL("https://media.discordapp.net"))
_TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10, sock_read=30)


def attachment(
    name: str,
    content_type: str | None,
    size: int | None,
    url: str,
    id: int,
    sent_as: str = "",
    seconds: float = 0,
) -> Attachment:
    media_type = (content_type or mimetypes.guess_type(name)[0] or "").partition(";")[0]
    return Attachment(name, media_type, size, url, str(id), sent_as, seconds)


def attachments(message: discord.Message) -> tuple[Attachment, ...]:
    found, id = [], str(message.id)
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    for part in parts:
        found += [
            attachment(a.filename, a.content_type, a.size, a.url, a.id, id, a.duration or 0)
            for a in part.attachments
        ]
        found += [
            replace(
                attachment(f"sticker.{s.format.file_extension}", None, None, s.url, s.id, id), sticker=True
            )
            for s in part.stickers
            if s.format is not discord.StickerFormatType.lottie  # which is JSON, and no picture
        ]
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
    with to.open("wb") as output:
        while chunk := await response.content.readany():
            if output.tell() + len(chunk) > limit:
                raise AttachmentTooLarge(limit)
            output.write(chunk)
