"""What a question may be going on from, and how its own passages and that subject's are put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from remembot.base.text import shorten
from remembot.knowledge.documents import Passage
from remembot.knowledge.search.candidates import Candidates
from remembot.knowledge.search.smalltalk import topic_of
from remembot.knowledge.versions import searched_text
from remembot.search.terms import QueryTerm, index_terms, query_terms

_QUESTIONS = 4
_LONGEST_QUESTION = 200
_STILL_THE_SUBJECT = 0.5
_MOST_TERMS = 8
_SAYS_ENOUGH = 2  # rare words
_FRAGMENT = 2  # terms
_RARE = 0.001  # of the passages
_CARRIED, _BEST = 2, 8
_OWN_WORDS, _NEARBY = 0.3, 0.2
# Below this likeness, what a few words find by themselves is chance.
_ABOUT_SOMETHING = 0.45


@dataclass(frozen=True)
class Thread:
    asked: Sequence[str] = ()
    """The questions before this one, the latest last."""
    cited: Sequence[int] = ()
    """The passages behind the latest answer."""


NO_THREAD = Thread()


def subject_of(thread: Thread, cited: Sequence[Passage]) -> str:
    """The latest question, and those before it that the latest answer's passages are still about."""
    held = {term for p in cited for term in index_terms(searched_text(p.source, p.title, p.section, p.text))}

    def goes_on(question: str) -> bool:
        topic = topic_of(query_terms(question))
        return sum(not held.isdisjoint(term.variants) for term in topic) >= _STILL_THE_SUBJECT * len(topic)

    *earlier, latest = (shorten(question, _LONGEST_QUESTION) for question in thread.asked[-_QUESTIONS:])
    return " ".join([*filter(goes_on, earlier), latest])


def may_go_on(own: Candidates, scores: dict[int, float]) -> bool:
    """False for a question that says enough by itself, which then costs no second search."""
    return len(_topic(own)) <= _MOST_TERMS and not (scores and own.match.asked >= _SAYS_ENOUGH)


def go_on(
    own: Candidates,
    scores: dict[int, float],
    in_full: Candidates,
    cited: Sequence[Passage],
    nearby: Sequence[int],
) -> dict[int, float]:
    """`own` and `scores` are the question's by itself, and `in_full` is it with the subject before it."""
    topic, terms_of = _topic(own), {one.id: set(one.terms.tolist()) for one in in_full.found}

    def share_held(id: int) -> float:
        return sum(not terms_of[id].isdisjoint(term.variants) for term in topic) / max(len(topic), 1)

    ranked = {
        id: score + _OWN_WORDS * share_held(id) + _NEARBY * (id in nearby)
        for id, score in in_full.rank().items()
    }
    best = sorted(ranked, key=ranked.__getitem__, reverse=True)[:_BEST]
    carried = {passage.id: ranked.get(passage.id, 0.0) for passage in cited[:_CARRIED]}
    held = set().union(*(terms_of[id] for id in best))
    rare = max(own.total * _RARE, 1)
    if any(own.holders[term] <= rare and held.isdisjoint(term.variants) for term in topic):
        # A rare word that the subject's passages lack is a new subject, or one that the library lacks.
        return _in_turn(scores, carried) if len(topic) <= _FRAGMENT else scores
    subject = {id: ranked[id] for id in best[:1]} | carried | {id: ranked[id] for id in best}
    if own.likeness > in_full.likeness:
        return _in_turn(scores, subject)
    return subject if 0 < own.likeness < _ABOUT_SOMETHING and subject else _in_turn(subject, scores)


def _topic(own: Candidates) -> list[QueryTerm]:
    return [term for term in topic_of(own.query.terms) if term.weight == 1]


def _in_turn(first: dict[int, float], second: dict[int, float]) -> dict[int, float]:
    """One from each ranking at a time, for a question that could be read either way."""
    ids, scores = [id for pair in zip_longest(first, second) for id in pair if id is not None], second | first
    return {id: scores[id] for id in ids}
