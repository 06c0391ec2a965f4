"""Reading the environment and `.env` as people write them. No message repeats a value: it may be secret."""

import difflib
import io
import logging
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from remembot.base.errors import SetupError
from remembot.base.text import encoding_of

log = logging.getLogger(__name__)

PREFIX = "REMEMBOT_"
LOGIN_PREFIX = f"{PREFIX}LOGIN_"
_QUOTES = ('""', "''", "“”", "‘’")
_INVISIBLE = dict.fromkeys(map(ord, "\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}"))


def read_variables(known: Collection[str], file: Path, instead: Mapping[str, str] = {}) -> dict[str, str]:
    """The known variables that have a value. The environment wins over the file, even when it is empty."""
    written = _read_file(file)
    environment = {name.upper(): value for name, value in os.environ.items()}
    variables = {}
    for name, raw in (written | environment | dict(instead)).items():
        if name not in known:
            _warn_if_misspelt(name, known, in_file=name in written)
        elif value := _tidy(name, raw):
            variables[name] = value
    return variables


def read_logins(stem: str, file: Path) -> dict[str, str]:
    """Variables under `LOGIN_PREFIX`, whose names the operator chooses."""
    variables = _read_file(file) | {name.upper(): value for name, value in os.environ.items()}
    return {name: _tidy(name, raw) for name, raw in variables.items() if name.startswith(stem)}


def _read_file(file: Path) -> dict[str, str]:
    try:
        content = file.read_bytes()
    except (FileNotFoundError, IsADirectoryError):  # a folder of that name is someone's virtual environment
        if (notepads := file.with_name(f"{file.name}.txt")).exists():
            log.warning("%s is not read. Rename it to %s.", notepads, file.name)
        return {}
    except OSError as error:
        raise SetupError(f"Cannot read {file.absolute()}: {error.strerror}. Make it readable.") from None
    text = content.decode(encoding_of(content), errors="replace").translate(_INVISIBLE)
    variables = {}
    for key, value, original, malformed in parse_stream(io.StringIO(text, newline=None)):
        if malformed or (key and value is None):
            blank_lines = original.string.removesuffix(original.string.lstrip()).count("\n")
            raise SetupError(
                f"Line {original.line + blank_lines} of {file.absolute()} is not a setting. "
                "Write NAME=value, close any quotes, and begin a comment with #."
            )
        if key and value is not None:
            variables[key.upper()] = value
    return variables


def _tidy(name: str, value: str) -> str:
    value = value.strip()
    # `docker --env-file` passes quotes on, and word processors curl them.
    if len(value) > 1 and value[0] + value[-1] in _QUOTES:
        value = value[1:-1].strip()
    if "\N{REPLACEMENT CHARACTER}" in value:
        raise SetupError(f"{name} holds a character that is not UTF-8. Save .env as UTF-8.")
    if any(character < " " for character in value):
        raise SetupError(
            f"{name} holds a line break or a control character. "
            "Keep it on one line, and put a value with backslashes in single quotes."
        )
    return value


def _warn_if_misspelt(name: str, known: Collection[str], in_file: bool) -> None:
    ours = name.startswith(PREFIX)
    if not (ours or in_file) or name.startswith(LOGIN_PREFIX):
        return
    by_stem = {other.removeprefix(PREFIX): other for other in known}
    # The file may hold other programs' variables too, so there only a near miss is worth a word.
    for stem in difflib.get_close_matches(name.removeprefix(PREFIX), by_stem, n=1, cutoff=0 if ours else 0.8):
        log.warning("%s is not a setting and is ignored. Did you mean %s?", name, by_stem[stem])
