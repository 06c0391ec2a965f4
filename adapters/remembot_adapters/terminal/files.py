"""Local files named in a line, which become its attachments."""

import mimetypes
import re
from dataclasses import replace
from pathlib import Path

from remembot.base.contract import Attachment, Command, Text
from remembot.base.errors import AttachmentGone, AttachmentTooLarge

# Terminals quote a dropped file's path, or escape its spaces.
_WORD = r"""("[^"]+"|'[^']+'|(?:\\.|\S)+)"""
_PUNCTUATION = ".,;:!?)。，；：！？"


def with_argument_files(command: Command) -> Command:
    if whole := _attachment(command.argument):
        return replace(command, argument="", attachments=(whole,))
    found = []

    def take(word: re.Match[str]) -> str:
        if file := _attachment(word[1]):
            found.append(file)
        return "" if file else word[0]

    argument = re.sub(rf"@?{_WORD}\s*", take, command.argument).strip()
    return replace(command, argument=argument, attachments=tuple(dict.fromkeys(found)))


def with_mentioned_files(line: str) -> Text:
    """`@PATH` leaves the file's name in the text."""
    found = []

    def take(word: re.Match[str]) -> str:
        for path in (word[1], word[1].rstrip(_PUNCTUATION)):
            if file := _attachment(path):
                found.append(file)
                return file.name + word[1].removeprefix(path)
        return word[0]

    text = re.sub(rf"(?<!\S)@{_WORD}", take, line)
    return Text(text, attachments=tuple(dict.fromkeys(found)))


def copy(attachment: Attachment, to: Path, limit: int) -> None:
    path = Path(attachment.reference)
    try:
        if not path.is_file():
            raise AttachmentGone
        source = path.open("rb")
    except OSError:
        raise AttachmentGone from None
    with source, to.open("wb") as output:
        while output.tell() <= limit and (chunk := source.read(min(1 << 20, limit + 1 - output.tell()))):
            output.write(chunk)
    if to.stat().st_size > limit:
        raise AttachmentTooLarge(limit)


def _attachment(word: str) -> Attachment | None:
    for spelling in (word, word.strip("\"'"), re.sub(r"\\(.)", r"\1", word)):
        try:
            path = Path(spelling).expanduser().absolute()
            if path.is_file():
                media_type = mimetypes.guess_type(path.name)[0] or ""
                return Attachment(path.name, media_type, path.stat().st_size, str(path))
        except (OSError, RuntimeError):  # too long to be a path, or `~nobody`
            continue
    return None
