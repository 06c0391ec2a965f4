"""E-mail: one message, a mailbox of them, or Outlook's MSG. Each attachment is a section."""

import email
import email.policy
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path
from typing import cast

from remembot.base.text import encoding_of
from remembot.knowledge.chunks import Unread
from remembot.knowledge.reading.blocks import Anchor, Block, Heading, PageStart, SectionEnd, Title, paragraph
from remembot.knowledge.reading.text_file import LEGACY
from remembot.knowledge.reading.webpage import read_html

ReadAttachment = Callable[[bytes, str, str], Iterable[Block]]
"""Takes its content, name and media type."""

_MESSAGE_LEVEL = -1
_NEXT_MESSAGE = re.compile(rb"(?:\A|(?<=\n\n)|(?<=\n\r\n))From \S+ +\w{3} \w{3} +\d.*\n")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")


def read_mail(path: Path, read_attachment: ReadAttachment) -> Iterator[Block]:
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    messages = _NEXT_MESSAGE.split(content)[1:] if _NEXT_MESSAGE.match(content) else [content]
    pictures = 0
    for source in messages:
        message = email.message_from_bytes(source, policy=email.policy.default)
        subject = str(message.get("Subject", ""))
        yield Title(subject) if len(messages) == 1 else Heading(_MESSAGE_LEVEL, subject)
        yield _heading({name: message.get(name) for name in ("Subject", "From", "To", "Cc", "Date")})
        for part in _parts(message):
            name, kind = part.get_filename() or "", part.get_content_type()
            if kind in ("text/plain", "text/html") and not name:
                yield from _body(_text(part), is_html=kind == "text/html")
            elif part.get_content_maintype() == "image" and not part.is_attachment():
                pictures += 1
            elif kind == "message/rfc822":
                inner = cast(EmailMessage, part.get_payload(0))
                yield from _attachment(
                    bytes(inner), name or str(inner.get("Subject", kind)), kind, read_attachment
                )
            elif part.get_content_subtype() not in _SIGNATURES:
                yield from _attachment(
                    _content(part), name or kind, part.get("Content-Type", ""), read_attachment
                )
    if pictures:
        yield Unread("unread.pictures", {"count": pictures})


def read_msg(path: Path, read_attachment: ReadAttachment) -> Iterator[Block]:
    from oxmsg import Message

    message = Message.load(path.read_bytes())
    yield Title(message.subject)
    recipients = ", ".join(f"{each.name} <{each.email_address}>".strip() for each in message.recipients)
    yield _heading(
        {"Subject": message.subject, "From": message.sender, "To": recipients, "Date": message.sent_date}
    )
    yield from _body(message.html_body or message.body or "", is_html=bool(message.html_body))
    for each in message.attachments:
        if each.attached_by_value and each.file_bytes is not None:
            yield from _attachment(
                each.file_bytes, each.file_name or "?", each.mime_type or "", read_attachment
            )
        else:
            yield Unread("unread.embedded_files", {"names": each.file_name or "?"})


def _heading(headers: dict[str, object]) -> Block:
    return paragraph("\n".join(f"{name}: {value}" for name, value in headers.items() if value))


def _parts(message: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, the one that a mail program shows. Of a page with its pictures, not its style sheets."""
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        yield message
        return
    parts = cast(list[EmailMessage], list(message.iter_parts()))
    if message.get_content_subtype() == "alternative":
        shown = message.get_body(("related", "html", "plain"))
        parts = [part for part in parts if any(inner is shown for inner in part.walk())] or parts[-1:]
    elif message.get_content_subtype() == "related":
        parts[1:] = [
            part for part in parts[1:] if part.get_filename() or part.get_content_maintype() == "image"
        ]
    for part in parts:
        yield from _parts(part)


def _content(part: EmailMessage) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _text(part: EmailMessage) -> str:
    content, label = _content(part), part.get_content_charset() or "ascii"
    try:
        text = content.decode(label)
    except (LookupError, UnicodeError):  # labels such as gb2312 name less than is used
        text = content.decode(encoding_of(content, LEGACY), "replace")
    text = text.replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        return re.sub(
            r"(?<!--) \n(?=[^\n>])", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text
        )
    return text


def _body(text: str, *, is_html: bool) -> Iterator[Block]:
    if is_html:
        yield from (block for block in read_html(text) if not isinstance(block, Anchor))
    else:
        yield paragraph(text.replace("\r\n", "\n").strip())


def _attachment(content: bytes, name: str, media_type: str, read: ReadAttachment) -> Iterator[Block]:
    yield Heading(0, name)
    for block in read(content, name, str(media_type)):
        match block:
            case Unread(within=within):
                yield replace(block, within=" > ".join(filter(None, [name[:100], within])))
            case Heading(level) | SectionEnd(level):
                yield replace(block, level=level + 2)  # below this one, even if it is a mailbox
            case Title() | Anchor():
                pass
            case _:
                yield block
    yield from (SectionEnd(0), PageStart(None))
