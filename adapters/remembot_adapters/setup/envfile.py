"""Changes values in `.env`, and leaves everything else in it as its author wrote it."""

import codecs
import io
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from remembot.errors import SetupError

ENV_FILE = Path(".env")

_HEADING = "# Remembot's settings. This file holds secrets. docs/settings.md lists what can go here.\n"
_INVISIBLE = "\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}"


def require_writable(file: Path) -> None:
    """For before the first question, so that nobody answers them all in vain."""
    if file.is_dir():
        raise SetupError(f"{file.absolute()} is a folder. Rename it, or run Remembot from another folder.")
    if not os.access(folder := file.resolve().parent, os.W_OK | os.X_OK):
        raise SetupError(f"Cannot write in {folder}. Make it writable, or run Remembot from another folder.")


def update(file: Path, changes: Mapping[str, str]) -> None:
    """An empty value empties the variable's line, and adds none."""
    text = _read(file)
    newline = "\r\n" if "\r\n" in text else "\n"
    parts, seen = [], set()
    for binding in _bindings(text):
        name = (binding.key or "").strip(_INVISIBLE).upper()
        seen.add(name)
        parts.append(_changed(binding, name, changes[name]) if name in changes else binding.original.string)
    text = "".join(parts) or _HEADING
    for name, value in changes.items():
        if value and name not in seen:
            text += ("" if text.endswith("\n") else newline) + f"{name}={_quoted(value)}{newline}"
    _replace(file, text)


def has_stray_lines(file: Path) -> bool:
    return any(map(_is_stray, _bindings(_read(file))))


def comment_out_stray_lines(file: Path) -> None:
    parts = (
        re.sub(r"(?m)^(?=[ \t]*\S)", "# ", binding.original.string)
        if _is_stray(binding)
        else binding.original.string
        for binding in _bindings(_read(file))
    )
    _replace(file, "".join(parts))


def _bindings(text: str) -> list[Binding]:
    return list(parse_stream(io.StringIO(text)))


def _is_stray(binding: Binding) -> bool:
    return binding.error or bool((binding.key or "").strip(_INVISIBLE) and binding.value is None)


def _changed(binding: Binding, name: str, value: str) -> str:
    old = binding.original.string
    line = old.rstrip("\r\n")
    export = "export " if line.split()[0] == "export" else ""
    # A # may be part of the old value. The comment starts at the first one whose loss changes nothing.
    marks = (mark.start() for mark in re.finditer(r"\s+#", line))
    comment = next((line[at:] for at in marks if _bindings(line[:at])[0].value == binding.value), "")
    indent = line.removesuffix(line.lstrip())
    return f"{indent}{export}{name}={_quoted(value)}{comment}{old.removeprefix(line)}"


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w:/.,@+=*-]*", value):
        return value
    return "'" + re.sub(r"[\\']", r"\\\g<0>", value) + "'"


def _read(file: Path) -> str:
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SetupError(f"Cannot read {file.absolute()}: {error.strerror}. Make it readable.") from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return content.decode("utf-8-sig", "surrogateescape")  # a comment in another encoding keeps its bytes


def _replace(file: Path, text: str) -> None:
    target = file.resolve()  # a link stays a link
    try:
        descriptor, draft = tempfile.mkstemp(prefix=f"{target.name}.", dir=target.parent)  # mode 0600
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(text.encode("utf-8", "surrogateescape"))
                stream.flush()
                os.fsync(descriptor)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(
            f"Cannot write {target}: {error.strerror}. It is unchanged. Mend that and run `remembot setup` again."
        ) from None
