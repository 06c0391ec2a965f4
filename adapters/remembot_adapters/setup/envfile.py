"""Changes values in `.env`, and leaves everything else in it as its author wrote it."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dotenv import set_key
from dotenv.parser import Binding, parse_stream

from remembot.base.errors import SetupError
from remembot.base.text import encoding_of

ENV_FILE = Path(".env")

_HEADING = (
    "# Remembot's settings. This file holds secrets. docs/running/settings.md lists what can go here.\n"
)
_INVISIBLE = "\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}"


def require_writable(file: Path) -> None:
    """For before the first question, so that nobody answers them all in vain."""
    if file.is_dir():
        raise SetupError(f"{file.absolute()} is a folder. Rename it, or run Remembot from another folder.")
    if not os.access(folder := file.resolve().parent, os.W_OK | os.X_OK):
        raise SetupError(f"Cannot write in {folder}. Make it writable, or run Remembot from another folder.")


def update(file: Path, changes: Mapping[str, str]) -> None:
    """An empty value empties the variable's line, and adds none."""
    with _writing(file):
        if not file.exists():
            file.touch(0o600)
            file.write_text(_HEADING)
        file.chmod(0o600)
        if (text := _text(file)).encode() != file.read_bytes():
            file.write_text(text, "utf-8")  # the only encoding that every reader of the file takes
        present = {key.upper(): key for binding in _bindings(file) if (key := binding.key)}
        for name, value in changes.items():
            if value or name in present:
                # `docker --env-file` would take quotes for part of the value.
                quotes = "never" if re.fullmatch(r"[\w:/.,@+=*-]*", value) else "always"
                set_key(file, present.get(name, name), value, quotes, follow_symlinks=True)


def has_stray_lines(file: Path) -> bool:
    return any(map(_is_stray, _bindings(file)))


def comment_out_stray_lines(file: Path) -> None:
    with _writing(file):
        parts = [
            re.sub(r"(?m)^(?=[ \t]*\S)", "# ", binding.original.string)
            if _is_stray(binding)
            else binding.original.string
            for binding in _bindings(file)
        ]
        file.write_text("".join(parts), "utf-8")


def _text(file: Path) -> str:
    return file.read_text(encoding_of(file.read_bytes()), "replace")


def _bindings(file: Path) -> list[Binding]:
    try:
        return list(parse_stream(io.StringIO(_text(file))))
    except OSError:
        return []


def _is_stray(binding: Binding) -> bool:
    return binding.error or bool((binding.key or "").strip(_INVISIBLE) and binding.value is None)


@contextmanager
def _writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"Cannot write {file.absolute()}: {error.strerror}. Mend that and run `remembot setup` again."
        ) from None
