"""Fetches a file that was sent in a chat."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from remembot.contract import Attachment, Sender
from remembot.errors import AttachmentGone, AttachmentTooLarge, PlatformUnavailable
from remembot.knowledge.chunks import Refused
from remembot.knowledge.reading import LARGEST_FILE

_PAUSES = (0.5, 3, None)


@asynccontextmanager
async def downloaded(
    sender: Sender, attachment: Attachment, limit: int = LARGEST_FILE
) -> AsyncIterator[Path]:
    """A private temporary copy. Raises `Refused` if there cannot be one."""
    with TemporaryDirectory(prefix="remembot-") as folder:
        path = Path(folder) / "upload"
        for pause in _PAUSES:
            try:
                await sender.download(attachment, path, limit)
                break
            except AttachmentTooLarge as error:
                raise Refused("upload_too_large", megabytes=error.limit >> 20) from None
            except AttachmentGone:
                raise Refused("upload_gone") from None
            except PlatformUnavailable:
                if pause is None:
                    raise Refused("upload_failed") from None
                await asyncio.sleep(pause)
        yield path
