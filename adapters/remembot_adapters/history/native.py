"""Remembot's own form: JSON Lines with a message on each, or one array of messages."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from remembot.base.contract import Chat, Person, Text
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot_adapters.history.document import Document
from remembot_adapters.history.fields import (
    DEEPEST,
    Malformed,
    TooDeep,
    flag,
    identifier,
    moment,
    record,
    string,
)

_LONGEST_LINE = 2_000_000


def read_lines(file: TextIO) -> Iterator[PastMessage | Skip | Problem]:
    for line, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
        try:
            if len(text) == _LONGEST_LINE:
                while text and not text.endswith("\n"):
                    text = file.readline(_LONGEST_LINE)
                raise Malformed(f"the line is longer than {_LONGEST_LINE:,} characters")
            if text := text.lstrip("\ufeff").strip():  # files joined with `cat` keep their marks
                yield _message(record(_parse(text), "each line"), line)
        except Malformed as fault:
            yield Problem(line, str(fault))


def read_array(document: Document) -> Iterator[PastMessage | Skip | Problem]:
    for count, (_, value, line) in enumerate(document.walk({"item"}), 1):
        try:
            yield _message(record(value, "each message"), line)
        except Malformed as fault:
            # The whole array may be on one line.
            yield Problem(line, f"in message {count}, {fault}")


def _parse(text: str) -> object:
    try:
        value = json.loads(text.encode(), strict=False)
    except UnicodeError:
        raise Malformed("not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise Malformed(f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None
    except ValueError:
        raise Malformed("a number is too long") from None
    except RecursionError:
        raise TooDeep from None
    _check_depth(value)
    return value


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(DEEPEST + 1):
        inner = [v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)]
        if not inner:
            return
        level = list(chain.from_iterable(inner))
    raise TooDeep


def _message(fields: dict[str, Any], line: int) -> PastMessage | Skip:
    if flag(fields, "bot"):
        return Skip.BOT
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
