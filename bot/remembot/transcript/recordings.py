"""What a recording says is a part of the message that carried it, as an album's captions are."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import PurePath

from remembot.base.contract import Attachment
from remembot.db.pool import Connection, fetch
from remembot.transcript import messages as transcript
from remembot.transcript.messages import MESSAGE_COLUMNS, Message
from remembot.transcript.parts import Parts, parts_of

# Files so named often come with no type, or that of any file.
_SUFFIXES = (".aac", ".aif", ".aiff", ".amr", ".caf", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wma")  # fmt: skip
_HEARD_IN = " heard in "


def suffix_of(file: Attachment) -> str:
    return PurePath(file.name).suffix.lower()


def is_recording(file: Attachment) -> bool:
    return file.media_type.lower().startswith("audio/") or suffix_of(file) in _SUFFIXES


def part_key(file: Attachment) -> str:
    """Holds no name, which an erase would have to find."""
    return f"{file.sent_as}{_HEARD_IN}{file.id or sha256(file.reference.encode()).hexdigest()}"


async def carrier(conn: Connection, chat_id: int, file: Attachment) -> Message | None:
    query = f"""
        select {MESSAGE_COLUMNS} from platform_ids sent join messages m on m.id = sent.message_id
        where sent.chat_id = %s and platform_id = %s
    """
    return next(iter(await fetch(conn, Message, query, [chat_id, file.sent_as])), None)


async def words_of(conn: Connection, message: Message, file: Attachment) -> str | None:
    """None if it has not been listened to, and empty if it was silent."""
    words = parts.words.get(part_key(file)) if (parts := await parts_of(conn, message)) else None
    return words and words.removeprefix(f"{_label(file)}\n")


async def add_words(
    conn: Connection, message: Message, file: Attachment, words: str, *, beside: Collection[Attachment]
) -> None:
    """They take the place of the file's name. `beside` has all of the message's files. Lock the chat first."""
    parts = dict(held.words) if (held := await parts_of(conn, message)) else {file.sent_as: message.text}
    if words:
        parts[file.sent_as] = _without_name(parts.get(file.sent_as, ""), file, beside)
        if any(parts.values()):  # or it could not be told from what was typed
            words = f"{_label(file)}\n{words}"
    parts[part_key(file)] = words
    await conn.execute("delete from album_parts where message_id = %s", [message.id])
    await conn.cursor().executemany(
        "insert into album_parts values (%s, %s, %s, %s)",
        [(message.id, position, key, len(text)) for position, (key, text) in enumerate(parts.items(), 1)],
    )
    await transcript.reword(conn, {message.id: Parts(parts).text}, {})


def after_an_edit(
    parts: Mapping[str, str], sent_as: str, text: str, files: Collection[Attachment]
) -> tuple[dict[str, str], str]:
    """The parts without what was heard in a file that has gone, and the new text without the names of those heard."""
    still_there = {part_key(file) for file in files}
    kept = {
        key: "" if key.startswith(f"{sent_as}{_HEARD_IN}") and key not in still_there else words
        for key, words in parts.items()
    }
    for file in files:
        if kept.get(part_key(file)):
            text = _without_name(text, file, files)
    return kept, text


def _label(file: Attachment) -> str:
    return f"[{file.name}]"


def _without_name(text: str, file: Attachment, files: Collection[Attachment]) -> str:
    """A message that is nothing but files is stored as their names, below the line that credits a forward."""
    if text == file.name:  # as the terminal leaves it
        return ""
    credit, _, names = text.rpartition("\n")
    rest = names
    for each in files:
        rest = rest.replace(_label(each), "")
    return text if rest.strip() else f"{credit}\n{names.replace(_label(file), '', 1).strip()}".strip()
