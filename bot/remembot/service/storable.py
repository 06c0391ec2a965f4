"""Text is cleaned and masked once, here, on the way in."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.base.contract import Attachment, Command, Incoming, Origin, Person, Press, Quote, Text
from remembot.base.masking import mask_secrets
from remembot.base.text import clean, shorten
from remembot.base.wording import Words
from remembot.transcript.parts import Parts
from remembot.transcript.passwords import mask_message, mask_passwords
from remembot.transcript.recordings import is_recording

# Their argument is something to keep, or to look for among what was kept.
_ABOUT_MEMORIES = ("remember", "edit", "forget", "memories")


def storable(incoming: Incoming) -> Incoming:
    content, say = incoming.content, Words(incoming.author.language)
    if isinstance(content, Press):
        content = Press(clean(content.data))
    elif isinstance(content, Command):
        argument = clean(content.argument)
        argument = (
            mask_secrets(argument, passwords=False)
            if content.name in _ABOUT_MEMORIES
            else mask_message(argument)
        )
        content = Command(
            shorten(content.name, 64),
            argument.strip(),
            _files(content.attachments, incoming.id),
            _quote(content.quote, say),
        )
    else:
        content = _storable_text(content, incoming.id, say)
    return replace(incoming, content=content, author=_person(incoming.author))


def _quote(quote: Quote | None, say: Words) -> Quote | None:
    return quote and replace(
        quote,
        author=quote.author and _person(quote.author),
        text=_credited(_described(mask_passwords(clean(quote.text)), quote.attachments), quote.origin, say),
        origin=_spent(quote.origin),
        selected=mask_passwords(clean(quote.selected)),
        attachments=_files(quote.attachments, quote.id),
    )


def _storable_text(content: Text, id: str, say: Words) -> Text:
    files = _files(content.attachments, id)
    # A request in a forward to keep a password is not the sender's.
    mask = mask_passwords if content.forwarded else mask_message
    parts = {member: mask(clean(words)) for member, words in content.parts.items()}
    if len(parts) > 1 and not any(parts.values()):
        parts = {member: _described("", [f for f in files if f.sent_as == member]) for member in parts}
    parts = {member: words and _credited(words, content.origin, say) for member, words in parts.items()}
    text = Parts(parts, content.running_on).text or _credited(
        _described(mask(clean(content.text)), files), content.origin, say
    )
    quote, origin = _quote(content.quote, say), _spent(content.origin)
    return replace(content, text=text, attachments=files, quote=quote, parts=parts, origin=origin)


def _credited(text: str, origin: Origin | None, say: Words) -> str:
    """A forward's author is part of its text, and so is searched, summarised and erased with it."""
    if not (text and origin and origin.name):
        return text
    name = shorten(" ".join(clean(origin.name).split()), 100)
    return f"{say('described.forward', name=name)}\n{text}"


def _spent(origin: Origin | None) -> Origin | None:
    """An album's members come through here twice."""
    return origin and replace(origin, name="")


def as_turn(content: Text | Command) -> Text | Command:
    """`/ask` is an ordinary message."""
    if isinstance(content, Command) and content.name == "ask" and (content.argument or content.attachments):
        text, files, quote = (
            _described(content.argument, content.attachments),
            content.attachments,
            content.quote,
        )
        if quote and files == quote.attachments and any(map(is_recording, files)):
            return Text(text, quote.id, quote=quote)  # its words are stored under whoever spoke them
        return Text(text, attachments=files)
    return content


def _described(text: str, attachments: Sequence[Attachment]) -> str:
    """A message that is nothing but files stands in the transcript as their names."""
    return text if text.strip() else " ".join(f"[{_name(file)}]" for file in attachments)


def _name(file: Attachment) -> str:
    return shorten(mask_secrets(clean(file.name)), 200)


def _files(attachments: Sequence[Attachment], message_id: str) -> tuple[Attachment, ...]:
    return tuple(
        replace(
            file,
            name=_name(file),
            media_type=clean(file.media_type),
            reference=clean(file.reference),
            id=clean(file.id),
            sent_as=file.sent_as or message_id,
        )
        for file in attachments
    )


def _person(person: Person) -> Person:
    return replace(person, name=shorten(clean(person.name), 100))
