"""The part of a person's message that may become memory, and whether a fact is borne out by it."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from remembot.memory import cues
from remembot.search.terms import fold, index_terms, query_terms
from remembot.transcript.messages import Message

_SENTENCES = regex.compile(r"(?<=[.!?؟])(?<!\b(?:Dr|Mr|Mrs|Ms|St)\.)\s+|(?<=[。！？])|\n+")
_COMMAS = regex.compile(r"(?<=[,;]\s|[，；])")
_CLAUSES = regex.compile(r"[,;]\s|[，；]|\s(?:and|but|so|because)\s")
_LEAST_SUPPORT = 0.6


@dataclass(frozen=True)
class Statement:
    message: Message
    text: str


def statement(message: Message) -> Statement | None:
    """Leaves out small talk, questions, errands, health and money, so that the model never sees them."""
    told = (_without_question(sentence.strip()) for sentence in _SENTENCES.split(message.text))
    text = " ".join(sentence for sentence in told if _may_last(sentence))
    return Statement(message, text) if text else None


def _without_question(sentence: str) -> str:
    """What comes before the question still tells something: "I'm vegan, what can I cook?"."""
    clauses = _COMMAS.split(sentence)
    for place, clause in enumerate(clauses):
        bare = clause.strip(" ,;，；.。!！")
        errand = cues.has("errand", bare) and cues.topic_of(bare) != "answers"
        if errand or cues.has("question", bare) or not set(clause).isdisjoint("?？¿؟"):
            return "".join(clauses[:place]).rstrip(" ,;，；")
    return sentence


def _may_last(sentence: str) -> bool:
    topic = cues.topic_of(sentence)
    if topic in cues.SENSITIVE or not index_terms(cues.cue("chatter").sub(" ", fold(sentence))):
        return False
    anchored = (
        topic or cues.specifics(sentence) or cues.has("personal", sentence) or cues.has("change", sentence)
    )
    return bool(anchored) or not cues.has("remark", sentence)


def support(claim: str, source: str) -> float:
    """The share of the claim's words that the source has."""
    held = {variant for term in query_terms(source) for variant in term.variants} | set(index_terms(source))
    terms = query_terms(cues.cue("filler").sub(" ", fold(claim)))
    total = sum(term.weight for term in terms)
    return sum(term.weight for term in terms if not held.isdisjoint(term.variants)) / total if total else 0


def invents_specifics(claim: str, source: str) -> bool:
    folded = fold(source).replace(",", "")
    return any(
        not regex.search(rf"(?<!\d){regex.escape(word)}(?!\d)", folded) for word in cues.specifics(claim)
    )


def closest_sentence(claim: str, source: str) -> str:
    return max(_SENTENCES.split(source), key=lambda sentence: support(claim, sentence))


def sources_of(fact: str, statements: Sequence[Statement]) -> list[Statement]:
    """Those that bear the fact out, each by itself: so erasing one never leaves its words resting on another."""
    scores = [_bearing(fact, said.text) for said in statements]
    best = max([*scores, _LEAST_SUPPORT])
    return [said for said, score in zip(statements, scores, strict=True) if score >= best]


def _bearing(fact: str, source: str) -> float:
    if (score := support(fact, source)) < _LEAST_SUPPORT or invents_specifics(fact, source):
        return 0
    sentence = closest_sentence(fact, source)
    if cues.has("negation", fact):
        return score if cues.has("negation", sentence) else 0
    clause = max(_CLAUSES.split(sentence), key=lambda clause: support(fact, clause))
    return 0 if cues.has("negation", clause) else score
