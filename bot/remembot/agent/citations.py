"""Checks an answer's citations against the passages that the model was really given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from remembot.knowledge.documents import Passage
from remembot.privacy.echoes import telling_words
from remembot.search.terms import distinctive_words
from remembot.text import inline
from remembot.wording import Words

_NUMBERS = r"\d{1,3}(?:\s*[,，]\s*\d{1,3})*"
_CODE_OR_CITATION = re.compile(
    rf"(?P<code>```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|`[^`\n]*`)| ?(?:\[\^?(?P<numbers>{_NUMBERS})\](?!\()|【(?P<wide>{_NUMBERS})】)",
    re.DOTALL,
)
# The list of sources is ours to write: one by the model can name anything.
_OWN_LIST = re.compile(
    r"\n+[#*_ ]*(?:sources?|references?|来源|來源|参考资料|參考資料|出处)[*_ ]*(?:[:：][*_ ]*(?P<same_line>[^\n]{0,200}))?"
    r"(?P<lines>(?:\n+ *(?:[-*]|\d+\.|\[\^?\d+\])[^\n]*)*)\s*\Z",
    re.IGNORECASE,
)
# An answer draws on a passage if that holds this share of its new words, or for a wordy one a few of them.
_LEAST_SHARE = 0.4
_ENOUGH_WORDS = 2


@dataclass(frozen=True)
class Cited:
    shown: str
    plain: str
    """Without numbers, which would mean other passages to a later turn."""
    sources: dict[int, Passage]


def check_citations(answer: str, question: str, passages: Sequence[Passage]) -> Cited:
    """Passages are numbered from 1. If none is cited, the one that the answer plainly draws on is named."""
    sources: dict[int, Passage] = {}

    def is_citation(found: re.Match[str]) -> bool:
        """Not code, an index as in items[1], or data as in [80, 443]."""
        if found["code"]:
            return False
        numbers = [int(number) for number in re.findall(r"\d+", found[0])]
        before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() :]
        if found[0][0] == "[" and re.match(r"\w", before, re.ASCII):
            return all(1 <= n <= len(passages) for n in numbers) and bool(
                re.match(r"\.?(\s*$|\n|\[\d)|\. [A-Z]", after)
            )
        if passages and len(numbers) == 1:
            return 1 <= numbers[0] <= 99
        return all(1 <= n <= len(passages) + 8 for n in numbers) and (bool(passages) or len(numbers) == 1)

    def verified(found: re.Match[str]) -> str:
        if not is_citation(found):
            return found[0]
        numbers = [n for n in map(int, re.findall(r"\d+", found[0])) if 1 <= n <= len(passages)]
        sources.update({n: passages[n - 1] for n in numbers})
        return "".join(f" \\[{n}\\]" for n in numbers)

    if (own_list := _OWN_LIST.search(answer)) and re.search(
        r"\[\^?\d+\]" + r"|\w\.\w{2,4}\b" * bool(passages), own_list[0]
    ):
        _CODE_OR_CITATION.sub(verified, own_list[0])
        answer = answer[: own_list.start()]
    shown = _CODE_OR_CITATION.sub(verified, answer)
    plain = _CODE_OR_CITATION.sub(lambda found: "" if is_citation(found) else found[0], answer)
    if not plain.strip():  # it was nothing but a number in brackets, so that was no citation
        return Cited(answer, answer, {})
    return Cited(shown, plain, dict(sorted(sources.items())) or _drawn_on(plain, question, passages))


def _drawn_on(answer: str, question: str, passages: Sequence[Passage]) -> dict[int, Passage]:
    words = telling_words(answer) - distinctive_words(question)
    shared = [len(words & distinctive_words(passage.text)) for passage in passages]
    if not words or max(shared, default=0) < min(
        _LEAST_SHARE * len(words), max(_ENOUGH_WORDS, len(words) / 6)
    ):
        return {}
    best = shared.index(max(shared))
    return {best + 1: passages[best]}


def list_sources(say: Words, sources: dict[int, Passage]) -> str:
    numbers: dict[str, str] = {}
    for number, passage in sources.items():
        place = locate(say, passage)
        numbers[place] = numbers.get(place, "") + f"\\[{number}\\] "
    return "\n- ".join([say("sources.heading"), *(f"{marks}{place}" for place, marks in numbers.items())])


def locate(say: Words, passage: Passage) -> str:
    """Markdown naming the document and the place in it."""
    name = inline(passage.source, 100)
    if passage.url:
        name = f"[{inline(passage.title, 100) or name}]({quote(passage.url, safe='%/:?#&=+,;@~!$*')})"
    places = [
        say(f"sources.{kind}", number=number)
        for kind, number in (("page", passage.page), ("row", passage.row))
        if number
    ]
    return ", ".join(filter(None, [name, inline(passage.section, 80), *places]))
