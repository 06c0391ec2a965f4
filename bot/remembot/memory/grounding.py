"""Checks a model's draft of a fact against the person's words.

A draft may leave words out only where that cannot change whom it is about, or turn it round. Otherwise the
person's own clauses are kept in its place, which is safe in any language.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise

import regex

from remembot.search.terms import SPACELESS, QueryTerm, fold, index_terms, query_terms
from remembot.transcript.messages import Message

_SPELT = rf"[[\w]--[{SPACELESS}]]+"
_WORD = regex.compile(
    rf"(?V1)[[{SPACELESS}]&&\p{{L}}]\p{{M}}*|[-\p{{Sc}}]?{_SPELT}(?:['’.,:/-]{_SPELT})*[#+%\p{{Sc}}]*"
)
_SENTENCE_END = regex.compile(r"[.!?؟…][^\w.!?؟…]*\s|[。！？\n]")
_CLAUSE_END = regex.compile(r"[,;:،]\s|[，；：]|\s[-–—]\s")
# These only let a draft stay short. In a language that they lack, the fact is the whole sentence.
_FIRST_PERSON = regex.compile(
    r"(?:i|we|j)(?:'\w+)?|im|my|our|yo|mis?|nuestr[oa]s?|eu|meus?|minhas?|je|mon|ma|mes|nous|ich|wir|mein\w*|io|mi[oa]"
    r"|я|мы|мо[йяеи]|我|私|僕"
)
# After one of these, what follows is said by the speaker, of themselves, and as true.
_JOINER = regex.compile(
    r"and|but|so|because|since|as|well|actually|also|btw|anyway|now|oh|ok|okay|yes|yeah|hi|hey"
    r"|y|pero|porque|e|mas|et|mais|car|und|aber|denn|и|а|но"
)
_NEGATION = regex.compile(
    r"not?|never|cannot|without|\w+n't|n[ie]|n'\w+|nunca|sin|nao|nem|pas|jamais|nicht|nie|kein\w*|non|mai|не|нет|[不没别]"
)
_OPENING_QUOTE = regex.compile(r"[\"“„«「‘']$|[«“]\s$")
_YOUR = regex.compile(r"your|tus?|sus?|[ts]eus?|[ts]uas?|ton|ta|tes|votre|vos|dein\w*|тво[йяеи]|ваш\w?")
_LEAST_SUPPORT = 0.6
_MOST_CLAUSES = 4
_LONGEST_ANSWER = 12
_MOST_SPECIFICS = 100
# Pairs of words. Aligning the longest runs first takes cubic time where words repeat.
_MOST_COMPARED = 5000


@dataclass(frozen=True)
class Statement:
    message: Message
    text: str
    question: str = ""
    """What the bot had just asked. It may lend a fact common words, and is never its source."""

    @cached_property
    def _found(self) -> list[regex.Match[str]]:
        return list(_WORD.finditer(self.text))

    @cached_property
    def _words(self) -> list[str]:
        return [fold(word[0]) for word in self._found]

    @cached_property
    def _clauses(self) -> list[tuple[range, bool]]:
        """The places of each one's words, and whether it can be read without what comes before it."""
        starts = {0: True}
        for place in range(1, len(self._found)):
            between = self.text[self._found[place - 1].end() : self._found[place].start()]
            if _SENTENCE_END.search(between):
                starts[place] = True
            elif _CLAUSE_END.search(between):
                own = any(map(_FIRST_PERSON.fullmatch, self._words[place : place + 2]))
                starts[place] = own and not _OPENING_QUOTE.search(between)
        ends = [*list(starts)[1:], len(self._words)]
        return [(range(a, b), alone) for (a, alone), b in zip(starts.items(), ends, strict=True) if b > a]

    @cached_property
    def _clause_starts(self) -> set[int]:
        return {places.start for places, _ in self._clauses}

    @cached_property
    def _held(self) -> list[set[int]]:
        return [_terms_held(self._quote(places)) for places, _ in self._clauses]

    def fact(self, draft: str, others: Collection[str] = ()) -> str | None:
        """What to keep for the draft, or None if this does not bear it out.

        `others` are the drafts about the speaker. A sentence may be parted between them.
        """
        if self._is_the_answer_in_full(draft):
            return draft
        if not (passage := self._passage(draft)):
            return None
        kept = self._places_of(draft, passage)
        told = {place for other in others if other != draft for place in self._places_of(other, passage)}
        gaps = [list(run) for is_kept, run in groupby(passage, kept.__contains__) if not is_kept]
        if kept and all(self._may_go(gap, passage, told) for gap in gaps):
            return draft
        return self._quote(passage)

    def _passage(self, draft: str) -> range | None:
        """The fewest clauses that have the most of its words, from where they can be read by themselves."""
        terms, count = query_terms(draft), len(self._clauses)
        runs = [(a, a + n) for n in range(1, _MOST_CLAUSES + 1) for a in range(count - n + 1)]
        shares = {(a, b): _share(terms, set().union(*self._held[a:b])) for a, b in runs}
        if max(shares.values(), default=0) < _LEAST_SUPPORT:
            return None
        first, end = max(shares, key=shares.__getitem__)
        while not self._clauses[first][1]:
            first -= 1
        return range(self._clauses[first][0].start, self._clauses[end - 1][0].stop)

    def _places_of(self, draft: str, passage: range) -> set[int]:
        """Empty unless all its words are there, in that order."""
        said, words = self._words[passage.start : passage.stop], wording(draft)
        places = {passage[place] for place in _aligned(said, words)}
        return places if len(places) == len(words) else set()

    def _may_go(self, gap: list[int], passage: range, told: set[int]) -> bool:
        rest = [place for place in gap if place not in told]
        opens = gap[0] == passage.start and bool(_FIRST_PERSON.fullmatch(self._words[gap[-1] + 1]))
        leads_in = opens and self._stands_without(gap[-1] + 1, passage)
        at_an_end = opens or gap[-1] == passage[-1]
        if any(_NEGATION.fullmatch(self._words[place]) for place in (rest if at_an_end else gap)):
            return False
        # One word may be the "and" beside another fact, or the "who" that opens a clause.
        joins = len(rest) < len(gap) or (gap[0] > passage.start and gap[0] in self._clause_starts)
        return leads_in or not rest or (len(rest) == 1 and joins)

    def _stands_without(self, start: int, passage: range) -> bool:
        """Whether what begins there means the same without its lead-in. After "if", "Tom thinks" or "the brother of" it does not."""
        if _OPENING_QUOTE.search(self.text[self._found[start - 1].end() : self._found[start].start()]):
            return False
        # As in "a gift for my niece, who turns nine".
        described_next = any(
            start < places.start < passage.stop and not alone for places, alone in self._clauses
        )
        return (
            described_next or start in self._clause_starts or bool(_JOINER.fullmatch(self._words[start - 1]))
        )

    def _is_about_whom_was_asked(self, draft: str) -> bool:
        """ "Where does your sister live?" makes no fact about the speaker."""
        asked, words = wording(self.question), wording(draft)
        theirs = [after for word, after in pairwise(asked) if _YOUR.fullmatch(word)]
        if "you" not in asked:
            theirs += [*specifics(self.question), *{"he", "she", "they"}.intersection(asked)]
        return not theirs or any(word in words or support(word, draft) for word in theirs)

    def _is_the_answer_in_full(self, draft: str) -> bool:
        """As "I live in Porto" is of "Porto"."""
        if not self.question or len(self._words) > _LONGEST_ANSWER:
            return False
        both, words = f"{self.question} {self.text}", wording(draft)
        spelt = sum(map(set(wording(both)).__contains__, words)) / max(len(words), 1)
        return (
            support(draft, self.text) < support(draft, both)
            and max(support(draft, both), spelt) >= _LEAST_SUPPORT
            and support(self.text, draft) >= 0.75
            and not invents_specifics(draft, self.text)
            and negates(draft) == negates(self.text)
            and self._is_about_whom_was_asked(draft)
        )

    def _quote(self, places: range) -> str:
        return self.text[self._found[places[0]].start() : self._found[places[-1]].end()]


def ground(
    draft: str, others: Collection[str], statements: Sequence[Statement]
) -> tuple[str, list[Statement]]:
    """The fact, and the statements that each say it by themselves: so erasing one never leaves it resting on less."""
    found = [(said, fact) for said in statements if (fact := said.fact(draft, others))]
    if not found:
        return "", []
    _, best = max(found, key=lambda each: (support(draft, each[1]), each[1] == draft))
    return best, [said for said, fact in found if wording(fact) == wording(best)]


def copied(copies: Iterable[str], texts: Sequence[str]) -> list[int]:
    """The places of the texts that a model points at by copying them, or a part of them, more or less exactly."""
    held, places = [_terms_held(text) for text in texts], list[int]()
    for copy in copies:
        terms = query_terms(copy)
        shares = [_share(terms, each) for each in held]
        least = max([*shares, _LEAST_SUPPORT])
        places += [n for n, text in enumerate(texts) if text == copy] or [
            n for n, share in enumerate(shares) if share >= least
        ]
    return list(dict.fromkeys(places))


def wording(text: str) -> list[str]:
    """Its words, case and punctuation aside."""
    return [fold(word) for word in _WORD.findall(text)]


def negates(text: str) -> bool:
    return any(map(_NEGATION.fullmatch, wording(text)))


def support(claim: str, source: str) -> float:
    """The share of the claim's words that the source has."""
    return _share(query_terms(claim), _terms_held(source))


def specifics(text: str) -> list[str]:
    """Its numbers and names, in order. A name is known by a capital where no sentence starts."""
    found = regex.findall(
        r"\d+(?:[.,:]\d+)*|(?=\p{Lu})(?<=[^\s.!?:\"“]\s+|\p{Han})\p{Lu}[\p{Ll}\p{Lu}]+", text
    )
    return [fold(word).replace(",", "") for word in found]


def invents_specifics(claim: str, source: str) -> bool:
    """A claim with more of them than any fact or summary has is not believed."""
    held, claimed = _numbers_apart(fold(source).replace(",", "")), set(specifics(claim))
    return len(claimed) > _MOST_SPECIFICS or any(_numbers_apart(word) not in held for word in claimed)


def _numbers_apart(text: str) -> str:
    """So that 4 is not found in 42."""
    return regex.sub(r"\d+", r"<\g<0>>", text)


def _aligned(said: Sequence[str], words: Sequence[str]) -> list[int]:
    """The places in `said` of as many of the words as stand there in their order."""
    if len(said) * len(words) <= _MOST_COMPARED:
        blocks = SequenceMatcher(None, said, words, autojunk=False).get_matching_blocks()
        return [start + n for start, _, size in blocks for n in range(size)]
    places = list[int]()
    for place in reversed(range(len(said))):  # From the end, since it is a lead-in that may be left out.
        if len(places) < len(words) and said[place] == words[-1 - len(places)]:
            places.append(place)
    return places


def _terms_held(text: str) -> set[int]:
    return {variant for term in query_terms(text) for variant in term.variants} | set(index_terms(text))


def _share(terms: Sequence[QueryTerm], held: set[int]) -> float:
    total = sum(term.weight for term in terms)
    return sum(term.weight for term in terms if not held.isdisjoint(term.variants)) / total if total else 0
