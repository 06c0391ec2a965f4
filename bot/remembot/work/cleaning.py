"""Text is cleaned and masked once, here, on the way in."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.contract import Attachment, Command, Incoming, Person, Press, Text
from remembot.privacy.masking import mask_secrets
from remembot.text import clean, shorten


def storable(incoming: Incoming) -> Incoming:
    content = incoming.content
    if isinstance(content, Press):
        content = Press(clean(content.data))
    elif isinstance(content, Command):
        content = Command(
            shorten(content.name, 64), _text(content.argument).strip(), _files(content.attachments)
        )
    else:
        quote = content.quote and replace(
            content.quote,
            author=content.quote.author and _person(content.quote.author),
            text=_described(content.quote.text, content.quote.attachments),
            attachments=_files(content.quote.attachments),
        )
        text = _described(content.text, content.attachments)
        content = replace(content, text=text, attachments=_files(content.attachments), quote=quote)
    return replace(incoming, content=content, author=_person(incoming.author))


def as_turn(content: Text | Command) -> Text | Command:
    """`/ask` is an ordinary message."""
    if isinstance(content, Command) and content.name == "ask" and (content.argument or content.attachments):
        return Text(_described(content.argument, content.attachments), attachments=content.attachments)
    return content


def _text(text: str) -> str:
    return mask_secrets(clean(text))


def _described(text: str, attachments: Sequence[Attachment]) -> str:
    """A message that is nothing but files stands in the transcript as their names."""
    text = _text(text)
    return text if text.strip() else " ".join(f"[{file.name}]" for file in _files(attachments))


def _files(attachments: Sequence[Attachment]) -> tuple[Attachment, ...]:
    return tuple(
        replace(
            file,
            name=shorten(_text(file.name), 200),
            media_type=clean(file.media_type),
            reference=clean(file.reference),
        )
        for file in attachments
    )


def _person(person: Person) -> Person:
    return replace(person, name=shorten(clean(person.name), 100))
