"""Fetches a file that was sent in a chat."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from remembot.base.contract import Attachment, Sender
from remembot.base.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable
from remembot.base.scratch import scratch_file
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.reading import LARGEST_FILE

_PAUSES = (0.5, 3, None)


@asynccontextmanager
async def downloaded(
    sender: Sender, attachment: Attachment, limit: int = LARGEST_FILE
) -> AsyncIterator[Path]:
    """A private temporary copy. Raises `DocumentRefused` if there cannot be one."""
    with scratch_file() as path:
        for pause in _PAUSES:
            try:
                await sender.download(attachment, path, limit)
                break
            except AttachmentTooLarge as error:
                raise DocumentRefused("upload_too_large", megabytes=error.limit >> 20) from None
            except AttachmentGone:
                raise DocumentRefused("upload_gone") from None
            except PlatformUnavailable:
                if pause is None:
                    raise DocumentRefused("upload_failed") from None
                await asyncio.sleep(pause)
        yield path
