"""Who speaks in a chat, and whose words a question is after."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from remembot.search.terms import QueryTerm, fold, index_terms

BOT = 0
"""Stands for the bot among authors' ids."""

_FIRST_PERSON = re.compile(
    r"\b(?:I|i(?= (?:am|was|have|had|do|did|said|say|tell|told)\b)|[Ii]['’]?m|[Mm]y|[Mm]ine|myself"
    r"|[Yy]o|[Mm]is?|[Ee]u|[Mm]eus?|[Mm]inhas?|[Jj]e|[Jj](?=['’])|[Mm]on|[Mm]es|[Ii]ch|[Mm]ein\w{0,2}|[Mm]i[oa]"
    r"|[Яя]|[Мм]о[йяеёию]|[Мм]ое(?:й|го|му)|[Мм]еня|[Мм]не|내가?|나는|제가|저는|أنا|मैं|मेर[ाीे]|[Tt]ôi|[Ss]aya)(?!\w)"
    r"|我|私|僕|俺|ฉัน|ผม"
)
# "You" alone says nothing: most questions to the bot are "do you remember…".
_BOTS_WORDS = re.compile(
    r"\b(?:did you (?!know|remember|forget)|you (?:said|told|gave|wrote|sent|suggested|recommended|mentioned|explained)"
    r"|your (?:answer|advice|suggestion|recommendation)|dijiste|recomendaste|você (?:disse|recomendou)|tu (?:m['’])?as dit"
    r"|hast du|ты (?:мне )?(?:сказал|говорил|\w*советовал))|[你您](?:之前|上次|刚才|昨天)?(?:[给跟]我)?(?:说|推荐|建议)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])")
_SHORTEST_NICKNAME = 3


@dataclass(frozen=True)
class Named:
    """Someone a question names. Several speakers may answer to the name."""

    authors: frozenset[int]
    names: frozenset[QueryTerm]


@dataclass(frozen=True)
class Subject:
    authors: frozenset[int]
    named: tuple[Named, ...] = ()
    """In the question's order."""

    @property
    def names(self) -> frozenset[QueryTerm]:
        """The question's terms that are only there to name them."""
        return frozenset(term for person in self.named for term in person.names)


def subject_of(
    question: str, terms: Sequence[QueryTerm], speakers: dict[int, str], asker: Collection[int]
) -> Subject:
    """Those it names, or else the bot ("what did you suggest?"), or else the asker ("where do I live?")."""
    if named := _named_in(question, terms, speakers):
        return Subject(frozenset(author for person in named for author in person.authors), named)
    if _BOTS_WORDS.search(question):
        return Subject(frozenset([BOT]))
    return Subject(frozenset(asker if _FIRST_PERSON.search(question) else ()))


def _named_in(question: str, terms: Sequence[QueryTerm], speakers: dict[int, str]) -> tuple[Named, ...]:
    proper = {fold(word) for word in _WORD.findall(question) if not word.islower()}
    called: dict[int, frozenset[QueryTerm]] = {}
    for term in terms:
        for author, name in speakers.items():
            if term.weight == 1 and _calls(term, name, proper=term.word in proper):
                called[author] = called.get(author, frozenset()) | {term}
    # "Ana Silva" does not mean the other Anas and Silvas too.
    fullest = [names for names in called.values() if not any(names < other for other in called.values())]
    return tuple(
        Named(frozenset(author for author in called if called[author] == names), names)
        for names in dict.fromkeys(fullest)
    )


def _calls(term: QueryTerm, name: str, *, proper: bool) -> bool:
    """With a capital, any part of the name in any inflection, or a part's beginning. Without, the first part."""
    parts, stems = _parts(name)
    if not term.word.isalpha():
        return False
    if not stems.isdisjoint(term.variants):
        return proper or not term.word.islower() or parts[:1] == (term.word,)
    return (
        proper and len(term.word) >= _SHORTEST_NICKNAME and any(part.startswith(term.word) for part in parts)
    )


@lru_cache(1 << 10)
def _parts(name: str) -> tuple[tuple[str, ...], frozenset[int]]:
    spaced = _HUMP.sub(" ", name)
    return tuple(_WORD.findall(fold(spaced))), frozenset(index_terms(f"{name} {spaced}"))
