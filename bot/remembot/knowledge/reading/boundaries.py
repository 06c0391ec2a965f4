"""Where a run of text is best cut."""

import regex

_CLOSERS = r"""[\p{Pe}\p{Pf}"'“]{0,3}"""
_PARAGRAPH = r"\n[^\S\n]*\n\s*"
# A full stop after an initial or a title such as "Dr", or before a small letter, ends no sentence.
_SENTENCE = (
    rf"(?:(?<!\b\p{{Lu}}|\b(?:Mrs?|Ms|Dr|Prof|Sra?|St|No|Fig|vs))\.|[!?…]){_CLOSERS}\s++(?!\p{{Ll}})"
    rf"|[\p{{Sentence_Terminal}}།--[.!?．]]++{_CLOSERS}\s*"
    r"|(?<=[\p{Thai}\p{Lao}])\s+(?=[\p{Thai}\p{Lao}])"  # these scripts end a sentence with a space
    r"|\n(?=[ \t]*(?:[-*•]|\d+[.)]) )"
)
_LINE = r"\n"
_CLAUSE = r"[.!?,;:،؛]\s+|[，；：、．]\s*"
_WORD = r"[\s\u200b་]+"

# Best first. Each takes in those before it.
_KINDS = (_PARAGRAPH, _SENTENCE, _LINE, _CLAUSE, _WORD)
_BOUNDARIES = [regex.compile("|".join(_KINDS[: rank + 1]), regex.V1) for rank in range(len(_KINDS))]
_BOUNDARIES.append(regex.compile(r"\X"))
_LOOK_AHEAD = 8


def cut(text: str, size: int, overlap: int) -> tuple[int, int]:
    """Where the first chunk of a text longer than `size` ends, and where the next begins.

    The overlap is whole sentences, unless the cut itself had to fall inside one.
    """
    earliest = max(size * 2 // 5, overlap + 1)
    window = text[: size + _LOOK_AHEAD]
    latest = len(window) - len(window[size:].lstrip())  # trailing space is dropped, so it takes no room
    for rank, boundary in enumerate(_BOUNDARIES):
        if ends := [end for end in _ends(boundary, window, latest) if end >= earliest]:
            end = ends[-1]
            for start_boundary in _BOUNDARIES[1 : max(rank, 1) + 1]:
                for start in _ends(start_boundary, window, end - 1):
                    if start >= max(end - overlap, end // 3):
                        return end, start
            return end, end
    return size, size


def _ends(boundary: regex.Pattern[str], text: str, last: int) -> list[int]:
    return [found.end() for found in boundary.finditer(text) if found.end() <= last]


def needs_more(text: str, size: int) -> bool:
    """Whether what follows `text` could still move the cut."""
    return len(text) <= size + _LOOK_AHEAD
