"""Fetching a file that someone sent. Its address holds the token, so no exception may quote that."""

import logging
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import aiohttp
from telegram.error import BadRequest, TelegramError

from remembot.base.contract import Attachment
from remembot.base.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable
from remembot_adapters.telegram.client import Bot

log = logging.getLogger(__name__)

LARGEST_DOWNLOAD = 20 << 20
_TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=10, sock_read=30)


async def download(bot: Bot, attachment: Attachment, to: Path, limit: int) -> None:
    limit = min(limit, LARGEST_DOWNLOAD)
    if (attachment.size or 0) > limit:
        raise AttachmentTooLarge(limit)
    url = f"{bot.base_file_url}/{quote(await _locate(bot, attachment, limit))}"
    try:
        async with bot.session.get(url, timeout=_TIMEOUT, allow_redirects=False) as response:
            if response.status == HTTPStatus.NOT_FOUND:
                raise AttachmentGone
            if response.status == HTTPStatus.OK:
                return await _save(response.content, to, limit)
            cause = f"HTTP {response.status}"
    except (aiohttp.ClientError, TimeoutError) as error:
        cause = type(error).__name__
    raise PlatformUnavailable(f"Telegram did not hand over a file ({cause}).")


async def _locate(bot: Bot, attachment: Attachment, limit: int) -> str:
    try:
        path = await bot.file_path(attachment.reference)
    except BadRequest as error:
        raise (AttachmentTooLarge(limit) if "too big" in error.message else AttachmentGone()) from None
    except TelegramError as error:
        raise PlatformUnavailable(f"Telegram: {error.message}") from None
    if path.startswith("/"):
        log.warning("The Bot API server keeps files on its own disk. Run it without --local.")
    if not path or path.startswith("/") or ".." in path.split("/"):
        raise AttachmentGone
    return path


async def _save(body: aiohttp.StreamReader, to: Path, limit: int) -> None:
    with to.open("wb") as file:
        async for chunk in body.iter_any():
            if file.tell() + len(chunk) > limit:
                raise AttachmentTooLarge(limit)
            file.write(chunk)
