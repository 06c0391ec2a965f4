"""Checks what an answer points to, its citations and its links, against what the model was really given."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markdown_it.common.utils import unescapeAll

from remembot.base.wording import Words
from remembot.knowledge.documents import Passage
from remembot.knowledge.names import locate

_NUMBERS = r"\d{1,3}(?:\s*[,，]\s*\d{1,3})*"
_CODE_OR_CITATION = re.compile(
    rf"(?P<code>```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|`[^`\n]*`)| ?(?:\[\^?(?P<numbers>{_NUMBERS})\](?!\()|【(?P<wide>{_NUMBERS})】)",
    re.DOTALL,
)
# The list of sources is ours to write: one by the model can name anything.
_LIST_HEADING = re.compile(
    r"[#*_ ]*+(?:sources?|references?|来源|來源|参考资料|參考資料|出处)[*_ ]*+(?:[:：][*_ ]*+.{0,200})?",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r" *(?:[-*]|\d+\.|\[\^?\d+\])")
_ENDS_A_SENTENCE = re.compile(r"\.?(\s*$|\n|\[\d)|\. [A-Z]")
_ENDS_A_CLAUSE = re.compile(r" ?(?:[^\w\s]|\n|$)")
_ADDRESS = re.compile(r"https?://[^\s<>\"\\]+", re.IGNORECASE)
_AFTER_AN_ADDRESS = ".,;:!?'*_)]。，；：！？）"
# What follows a link's words. Brackets in an address nest once, as in Wikipedia's.
_TARGET = re.compile(r"\]\((?=[\s>]*+(<[^\n<>]{0,500}+>?|(?:[^\s()]|\([^\s()]{0,200}\)){0,500}+)(\))?)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]{0,30}:/|www\.|mailto:|tel:|//", re.IGNORECASE)


@dataclass(frozen=True)
class Cited:
    shown: str
    plain: str
    """Without numbers, which would mean other passages to a later turn."""
    sources: dict[int, Passage]


def check_citations(answer: str, passages: Sequence[Passage]) -> Cited:
    """Passages are numbered from 1. Only those that the model cited are sources."""
    sources: dict[int, Passage] = {}

    def is_citation(found: re.Match[str]) -> bool:
        """Not code, an index as in items[1], or data as in [80, 443]."""
        if found["code"]:
            return False
        numbers = [int(number) for number in re.findall(r"\d+", found[0])]
        before = found.string[found.start() - 1 : found.start()]
        if found[0][0] == "[" and re.match(r"\w", before, re.ASCII):
            return all(1 <= n <= len(passages) for n in numbers) and bool(
                _ENDS_A_SENTENCE.match(found.string, found.end())
            )
        if not (passages or found["wide"] or _ENDS_A_CLAUSE.match(found.string, found.end())):
            return False
        if passages and len(numbers) == 1:
            return 1 <= numbers[0] <= 99
        return all(1 <= n <= len(passages) + 8 for n in numbers) and (bool(passages) or len(numbers) == 1)

    def verified(found: re.Match[str]) -> str:
        if not is_citation(found):
            return found[0]
        numbers = [n for n in map(int, re.findall(r"\d+", found[0])) if 1 <= n <= len(passages)]
        sources.update({n: passages[n - 1] for n in numbers})
        return "".join(f" \\[{n}\\]" for n in numbers)

    body, own_list = _part_from_own_list(answer)
    if re.search(r"\[\^?\d+\]" + r"|\w\.\w{2,4}\b" * bool(passages), own_list):
        _CODE_OR_CITATION.sub(verified, own_list)
        answer = body
    shown = _CODE_OR_CITATION.sub(verified, answer)
    plain = _CODE_OR_CITATION.sub(lambda found: "" if is_citation(found) else found[0], answer)
    if not plain.strip():  # it was nothing but a number in brackets, so that was no citation
        return Cited(answer, answer, {})
    return Cited(shown, plain, dict(sorted(sources.items())))


def _part_from_own_list(answer: str) -> tuple[str, str]:
    """The answer, and any list of sources that ends it."""
    lines = answer.split("\n")
    start = len(lines)
    for number in reversed(range(1, len(lines))):
        line = lines[number].rstrip()
        if _LIST_HEADING.fullmatch(line):
            start = number
        if line and not _LIST_ITEM.match(line):
            break
    return "\n".join(lines[:start]).rstrip("\n"), "\n".join(lines[start:])


def list_sources(say: Words, sources: dict[int, Passage]) -> str:
    numbers: dict[str, str] = {}
    for number, passage in sources.items():
        place = locate(say, passage)
        numbers[place] = numbers.get(place, "") + f"\\[{number}\\] "
    return "\n- ".join([say("sources.heading"), *(f"{marks}{place}" for place, marks in numbers.items())])


def written_out(markdown: str, inputs: Iterable[str]) -> str:
    """Parts a link from its words, so that both show, unless one of the turn's inputs has that very address.

    A click sends the address, and whatever the model put into it, to a stranger's server. Code is no exception, since platforms differ on what is code.
    """
    if "](" not in markdown:
        return markdown
    known = {_bare(address) for text in inputs for address in _ADDRESS.findall(text)}

    def parted(found: re.Match[str]) -> str:
        target = unescapeAll(found[1].removeprefix("<").removesuffix(">")).strip()
        hidden = _SCHEME.match(target) and not (found[2] and _bare(target) in known)
        return "] (" if hidden else found[0]

    return _TARGET.sub(parted, markdown)


def _bare(address: str) -> str:
    return address.rstrip(_AFTER_AN_ADDRESS + "/")
