"""What speaks for each candidate being the message that a question is after."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from remembot.search.bm25 import Scores
from remembot.search.dates import TIME_TERMS, Period, asks_when
from remembot.search.keywords import term_weights
from remembot.search.languages import script_of
from remembot.transcript.candidates import TOLD_WITHIN, Candidates
from remembot.transcript.flow import Flow, at
from remembot.transcript.speakers import BOT

DAY = 24 * 3600

# What a term is worth to a message when it is in it, in the one before, the one before that, or the one after.
_BORROWED = np.array([1, 0.7, 0.5, 0.5])
# In messages: how far words and people are felt, and how far meaning is.
_REACH, _REACH_OF_MEANING = 8, 4
# Stemmers miss links such as "painter" and "painting", so a word's beginning counts for half.
_BEGINNING, _TERMS_BY_BEGINNING = 5, 12
# A text of more terms than this holds many of them by chance.
_LONG_TEXT = 40
# What a line's date and name take of the prompt, in characters.
_AROUND_A_LINE = 40
# The default embedder reads only English, and its guesses in other languages must not drown the keywords.
_MEANING_BEYOND_ENGLISH = 0.35
_RELATED = 0.4
_CHARACTERS_READ = 300
_WORD = re.compile(r"[^\W\d_]+")


def signals(found: Candidates) -> dict[str, Scores]:
    """A value of about 0 to 1 for each candidate, under each name in the ranker's weights and under "relevant"."""
    rows, flow, texts = found.rows, Flow(found), found.rows.columns["text"]
    previous = flow.previous
    earlier = np.append(previous, -1)[previous]

    held = rows.holding([term.variants for term in found.terms])
    weights = term_weights(found.terms, found.holders, held, found.total)
    worth = _term_worth(found, held)
    around = np.array([worth, at(worth, previous), at(worth, earlier), at(worth, flow.following)])

    named = found.subject.named
    naming = rows.holding([[variant for name in one.names for variant in name.variants] for one in named])
    speaking = rows.said_by([one.authors for one in named])
    present = flow.best_nearby(np.maximum(naming, speaking), _REACH)
    speaker = rows.said_by([found.subject.authors])[:, 0]

    similarity = np.array(rows.columns["similarity"], dtype=float)
    meaning = _meaning(similarity, naming.sum(axis=1) > 0)
    meaning *= 1 if _is_english(found.question) else _MEANING_BEYOND_ENGLISH
    match = _share_of_best(worth @ weights) + np.maximum(meaning, 0)

    asks = _each(["?" in text or "？" in text or "吗" in text or "؟" in text for text in texts])
    dated = rows.holding([TIME_TERMS])[:, 0]
    date = _closeness(rows.seconds, found.period)
    rarest = np.zeros(len(rows))
    np.maximum.at(rarest, rows.postings[1], rows.rarities)
    return {
        "keywords": _share_of_best((around * _BORROWED[:, None, None]).max(axis=0) @ weights),
        "keywords_nearby": flow.best_nearby(worth, _REACH) @ weights / (weights.sum() or 1),
        "meaning": meaning,
        "meaning_nearby": flow.mean_nearby(meaning, _REACH_OF_MEANING),
        "after_question": at(match * asks, previous),
        "sitting": flow.best_of_sitting(match),
        "speaker": speaker,
        "named_first": speaking[:, 0] if named else speaker,
        "people_nearby": present @ np.array(found.quietness) / 3,
        "date": date,
        "tells_when": dated * asks_when(found.question),
        "dated_news": dated,
        "opens_sitting": flow.opens.astype(float),
        "first_person": _each(map(_speaks_of_self, texts)),
        "asks": asks,
        "rare_word": rarest,
        "length": np.log(_each(map(len, texts)) + _AROUND_A_LINE),
        "from_bot": (rows.authors == BOT) * (1 - speaker),
        "recent": _share_of_best(rows.seconds - rows.seconds.min()),
        "relevant": held.any(axis=1) | (similarity > _RELATED) | (date == 1),
    }


def _closeness(seconds: Scores, period: Period | None) -> Scores:
    """1 within the period. It fades in a day before, which allows for time zones, and more slowly after."""
    if not period:
        return np.zeros(len(seconds))
    early = (period.start.timestamp() - seconds) / DAY
    late = (seconds - period.end.timestamp()) / TOLD_WITHIN.total_seconds()
    outside = np.maximum(early, late)
    return np.where(outside < 0, 1, 0.75 * np.exp(-np.abs(outside)))


def _speaks_of_self(text: str) -> bool:
    """Rough, since it runs on every candidate."""
    return "I " in text or "I'" in text or "I’" in text or "my " in text or "My " in text or "我" in text


def _is_english(question: str) -> bool:
    latin = script_of("a")
    words = _WORD.findall(question[:_CHARACTERS_READ].lower())
    in_latin = [word for word in words if script_of(word[0]) is latin]
    return 2 * len(in_latin) > len(words) and latin.detect(set(in_latin)) is latin.commonest


def _term_worth(found: Candidates, held: Scores) -> Scores:
    worth = held.copy()
    texts = [text[:_CHARACTERS_READ].lower() for text in found.rows.columns["text"]]
    for n, term in enumerate(found.terms[:_TERMS_BY_BEGINNING]):
        if len(term.word) >= _BEGINNING and term.word.isalpha():
            beginning = term.word[:_BEGINNING]
            worth[:, n] = np.maximum(worth[:, n], _each([beginning in text for text in texts]) / 2)
    damped: Scores = worth * np.sqrt(_LONG_TEXT / np.maximum(found.rows.term_counts, _LONG_TEXT))[:, None]
    return damped


def _meaning(similarity: Scores, mentions: NDArray[np.bool_]) -> Scores:
    """Standardised, since embedders differ in scale. A message that has no vector yet counts as average."""
    known = ~np.isnan(similarity)
    if not known.any():
        return np.zeros(len(similarity))
    # A name in the question makes every "Thanks, Ana!" look close to it.
    named, others = similarity[known & mentions], similarity[known & ~mentions]
    if named.size and others.size:
        similarity = similarity - mentions * max(named.mean() - others.mean(), 0)
    spread = 3 * max(similarity[known].std(), 0.01)
    return np.where(known, (similarity - similarity[known].mean()) / spread, 0)


def _share_of_best(scores: Scores) -> Scores:
    return scores / (float(scores.max()) or 1)


def _each(values: Iterable[Any]) -> Scores:
    return np.fromiter(values, dtype=float)
