"""Remembot's own form: JSON Lines, a message on each."""

import json
from collections.abc import Iterator
from typing import TextIO

from remembot.contract import Chat, Person, Text
from remembot.importing.history import PastMessage, Problem

from .fields import Malformed, flag, identifier, moment, record, string

_LONGEST_LINE = 2_000_000


def read(file: TextIO) -> Iterator[PastMessage | Problem]:
    for line, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
        try:
            if len(text) == _LONGEST_LINE:
                while text and not text.endswith("\n"):
                    text = file.readline(_LONGEST_LINE)
                raise Malformed(f"the line is longer than {_LONGEST_LINE:,} characters")
            if text := text.lstrip("\ufeff").strip():  # files joined with `cat` keep their marks
                yield _message(_parse(text), line)
        except Malformed as fault:
            yield Problem(line, str(fault))


def _parse(text: str) -> object:
    try:
        return json.loads(text.encode(), strict=False)
    except UnicodeError:
        raise Malformed("not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise Malformed(f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None
    except (ValueError, RecursionError):
        raise Malformed("a number is too long, or the nesting too deep") from None


def _message(value: object, line: int) -> PastMessage:
    fields = record(value, "each line")
    chat, user = identifier(fields, "chat"), identifier(fields, "user")
    platform, _, account = user.partition(":")
    if not (platform and account):
        raise Malformed(f'"user" is {user!r}, not a key like telegram:12345')
    reply_to = None if fields.get("reply_to") in (None, "") else identifier(fields, "reply_to")
    return PastMessage(
        Chat(chat, private=flag(fields, "private")),
        Person(user, string(fields, "name", "") or account),
        identifier(fields, "id"),
        moment(fields, "time"),
        Text(string(fields, "text"), reply_to, flag(fields, "forwarded")),
        line,
    )
