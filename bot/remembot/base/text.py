"""Making text safe to store, to quote and to show, and sizing it for a prompt."""

import json
import re
from collections.abc import Sequence

OMISSION = " […] "
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_MARKUP = re.compile(r"[\\`*_\[\]<>|~#$]|&(?=#?\w+;)|^[-+=]")
_NUMBERING = re.compile(r"^[0-9]+(?=[.)](?: |$))")


def clean(text: str) -> str:
    """Drops what PostgreSQL cannot hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("", text)


def quote(text: str) -> str:
    """For a prompt: one line in quotation marks, which nothing inside can close."""
    return json.dumps(text, ensure_ascii=False)


def inline(text: str, characters: int = 300) -> str:
    """For a reply: one short line of Markdown that shows the text as it is."""
    line = shorten(" ".join(text.split()), characters)
    return _NUMBERING.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))


def estimate_tokens(text: str) -> int:
    """Errs high, since every server has its own tokeniser: 3.5 ASCII characters a token, one for a Han character."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return int(len(text) / 3.5 + extra_bytes * 0.36) + 1


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1].rstrip() + "…"


def fit_tokens(text: str, tokens: int) -> str:
    """Cuts from the middle, because a long paste usually has its question at one end."""
    keep = len(text)
    fitted = text
    while (size := estimate_tokens(fitted)) > tokens and keep > 0:
        keep = int(keep * tokens / size * 0.97)
        fitted = f"{text[: keep // 2]}{OMISSION}{text[len(text) - keep // 2 :]}"
    return fitted


def as_number(text: str) -> int | None:
    """An id or a page number that fits a bigint, or None."""
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


def encoding_of(content: bytes, legacy: Sequence[str] = ()) -> str:
    """One of Unicode's, or of those in `legacy`."""
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        compat_names=False,
        include_encodings=[*_UNICODE, *legacy],
        no_match_encoding="utf-8",
    )
    # Plain ASCII may be only the start of a file, and a text that begins with "BM" passes for a picture.
    return "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])
