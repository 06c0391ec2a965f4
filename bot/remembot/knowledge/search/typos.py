"""Mends a word that no passage has, if one slip of the fingers parts it from a word that some do."""

from collections import Counter

import regex

from remembot.db.pool import Pool, fetch_column
from remembot.knowledge.search.prefixes import is_spaceless
from remembot.knowledge.search.scope import Scope
from remembot.knowledge.search.smalltalk import topic_of
from remembot.search.languages import script_of
from remembot.search.query import int_array
from remembot.search.terms import as_indexed, fold, query_terms

# Most short words are one slip from another word.
_SHORTEST, _LONGEST = 6, 24
# A text with more unknown words than this is about something else, or in another language.
_MOST_UNKNOWN = 3
_HOLDERS_READ = 50
_WORD = regex.compile(r"[\p{L}\p{M}]+")


async def respell(pool: Pool, scope: Scope, text: str, known: set[int]) -> str:
    """`known` has the terms of the passages that the text found as it stands."""
    unknown = [
        term
        for term in topic_of(query_terms(text))
        if _SHORTEST <= len(term.word) <= _LONGEST
        and term.word.isalpha()
        and not is_spaceless(term.word)
        and known.isdisjoint(as_indexed([term.word], text))
    ]
    if len(unknown) > _MOST_UNKNOWN:
        return text
    meant = {}
    for term in unknown:
        slips = _slips(term.word)
        written = await _words_beside(pool, scope, as_indexed([term.word, *slips], text))
        # A stem may match where no word does: "refund" is not one slip from "redundant".
        if not written[term.word] and written[commonest := max(slips, key=written.__getitem__)]:
            meant[term.word] = commonest
    return _WORD.sub(lambda word: meant.get(fold(word[0]), word[0]), text) if meant else text


def _slips(word: str) -> list[str]:
    """A letter swapped with the next, left out, added or changed. People seldom miss the first."""
    alphabet = script_of(word[0]).alphabet
    cuts = [(word[:n], word[n:]) for n in range(1, len(word) + 1)]
    return [
        *(start + rest[1] + rest[0] + rest[2:] for start, rest in cuts if len(rest) > 1),
        *(start + letter + rest for start, rest in cuts for letter in alphabet),
        *(start + rest[1:] for start, rest in cuts if rest),
        *(start + letter + rest[1:] for start, rest in cuts if rest for letter in alphabet),
    ]


async def _words_beside(pool: Pool, scope: Scope, terms: set[int]) -> Counter[str]:
    """The words of some passages that have one of the terms."""
    query = f"""
        select section || ' ' || text from passages k
        where {scope.condition("k")} and terms && %(terms)s::integer[] limit {_HOLDERS_READ}
    """
    async with pool.connection() as conn:
        texts = await fetch_column(conn, query, scope.params | {"terms": int_array(list(terms))})
    return Counter(_WORD.findall(fold(" ".join(texts))))
