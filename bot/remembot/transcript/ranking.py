"""Orders candidates by one weighted sum. `python -m benchmarks.recall_quality --fit` fits the weights."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from remembot.search.keywords import term_weights
from remembot.search.languages import script_of
from remembot.search.scoring import Scores, term_counts
from remembot.transcript.candidates import TOLD_WITHIN, Candidates
from remembot.transcript.dates import TIME_TERMS, Period, asks_when
from remembot.transcript.speakers import BOT

FITTED = {
    "keywords": 2.6,
    "coverage": 1.37,
    "meaning": 1.59,
    "after_question": 0.66,
    "same_topic": 0.37,
    "sitting": 1.53,
    "speaker": 2.5,
    "mentions": 0.37,
    "date": 4.71,
    "tells_when": 1.91,
    "dated_news": 0.45,
    "opens_sitting": 0.8,
    "first_person": 0.34,
    "asks": -0.44,
}
# The fitting data has no bot and no repetition, so these are set by judgement and held by tests.
CHOSEN = {"from_bot": -1.5, "recent": 0.05}
WEIGHTS = FITTED | CHOSEN

# What a term is worth to a message when it is in it, in the one before, the one before that, or the one after.
_BORROWED = np.array([1, 0.7, 0.5, 0.5])
# Stemmers miss links such as "painter" and "painting", so a word's beginning counts for half.
_BEGINNING, _TERMS_BY_BEGINNING = 5, 12
# A text of more terms than this holds many of them by chance.
_LONG_TEXT = 40
_SITTING_GAP = 3 * 3600
_DAY = 24 * 3600
# The default embedder reads only English, and its guesses in other languages must not drown the keywords.
_MEANING_BEYOND_ENGLISH = 0.35
_RELATED = 0.4
_CHARACTERS_READ = 300
_WORD = re.compile(r"[^\W\d_]+")

Rows = NDArray[np.intp]


def rank(found: Candidates) -> list[tuple[int, bool]]:
    """Rows, best first, each with whether it is relevant by itself. A day's repetitions count once."""
    signal = signals(found)
    scores = sum((weight * signal[name] for name, weight in WEIGHTS.items()), np.zeros(len(found.rows)))
    relevant = signal["relevant"].astype(bool).tolist()
    texts, authors, seconds = (found.columns[name] for name in ("text", "author_id", "seconds"))
    distinct: dict[tuple[str, int, float], int] = {}
    for row in np.argsort(-scores, kind="stable").tolist():
        distinct.setdefault((texts[row], authors[row], seconds[row] // _DAY), row)
    return [(row, relevant[row]) for row in distinct.values()]


def signals(found: Candidates) -> dict[str, Scores]:
    """A value of about 0 to 1 for each candidate, under each name in `WEIGHTS` and under "relevant"."""
    column = found.columns
    seconds = np.array(column["seconds"])
    previous, following, opens = _neighbours(found, seconds)
    earlier = np.append(previous, -1)[previous]

    counts = term_counts(found.terms, column["terms"])
    weights = term_weights(found.terms, found.holders, counts, found.total)
    worth = _term_worth(found, counts)
    around = np.array([worth, _at(worth, previous), _at(worth, earlier), _at(worth, following)])

    names = {variant for term in found.subject.names for variant in term.variants}
    mentions = 1 - _each(map(names.isdisjoint, column["terms"]))
    similarity = np.array(column["similarity"], dtype=float)
    meaning = _meaning(similarity, mentions) * (1 if _is_english(found.question) else _MEANING_BEYOND_ENGLISH)
    match = _share_of_best(worth @ weights) + np.maximum(meaning, 0)

    asks = _each(["?" in text or "？" in text or "吗" in text or "؟" in text for text in column["text"]])
    dated = 1 - _each(map(TIME_TERMS.isdisjoint, column["terms"]))
    date = _closeness(seconds, found.period)
    authors = [author or BOT for author in column["author_id"]]
    speaker = _each([author in found.subject.authors for author in authors])
    return {
        "keywords": _share_of_best((around * _BORROWED[:, None, None]).max(axis=0) @ weights),
        "coverage": around.max(axis=0) @ weights / (weights.sum() or 1),
        "meaning": meaning,
        "after_question": _at(match * asks, previous),
        "same_topic": np.maximum(_at(meaning, previous), 0) + np.maximum(_at(meaning, earlier), 0),
        "sitting": _best_of_sitting(match, seconds, np.array(column["chat_id"])),
        "speaker": speaker,
        "mentions": mentions,
        "date": date,
        "tells_when": dated * asks_when(found.question),
        "dated_news": dated,
        "opens_sitting": opens,
        "first_person": _each(map(_speaks_of_self, column["text"])),
        "asks": asks,
        "from_bot": np.equal(authors, BOT) * (1 - speaker),
        "recent": _share_of_best(seconds - seconds.min()),
        "relevant": counts.any(axis=1) | (similarity > _RELATED) | (date == 1),
    }


def _neighbours(found: Candidates, seconds: Scores) -> tuple[Rows, Rows, Scores]:
    """The row that each follows, the row that follows it (-1 for none), and whether it ends a long silence."""
    row_of = {id: row for row, id in enumerate(found.columns["id"])}
    previous, quoted = (
        np.array([row_of.get(id, -1) for id in found.columns[key]]) for key in ("previous", "reply_to")
    )
    opens = (previous >= 0) & (seconds - seconds[previous] > _SITTING_GAP)
    previous = np.where(quoted >= 0, quoted, np.where(opens, -1, previous))
    following = np.full(len(previous) + 1, -1)
    following[previous] = np.arange(len(previous))
    return previous, following[:-1], opens.astype(float)


def _best_of_sitting(match: Scores, seconds: Scores, chats: NDArray[np.int64]) -> Scores:
    starts = np.append(True, (np.diff(seconds) > _SITTING_GAP) | (np.diff(chats) != 0))
    best: Scores = np.maximum.reduceat(match, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return best


def _closeness(seconds: Scores, period: Period | None) -> Scores:
    """1 within the period. It fades in a day before, which allows for time zones, and more slowly after."""
    if not period:
        return np.zeros(len(seconds))
    early = (period.start.timestamp() - seconds) / _DAY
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


def _term_worth(found: Candidates, counts: Scores) -> Scores:
    worth = np.minimum(counts, 1)
    texts = [text[:_CHARACTERS_READ].lower() for text in found.columns["text"]]
    for n, term in enumerate(found.terms[:_TERMS_BY_BEGINNING]):
        if len(term.word) >= _BEGINNING and term.word.isalpha():
            beginning = term.word[:_BEGINNING]
            worth[:, n] = np.maximum(worth[:, n], _each([beginning in text for text in texts]) / 2)
    lengths = _each(map(len, found.columns["terms"]))
    damped: Scores = worth * np.sqrt(_LONG_TEXT / np.maximum(lengths, _LONG_TEXT))[:, None]
    return damped


def _meaning(similarity: Scores, mentions: Scores) -> Scores:
    """Standardised, since embedders differ in scale. A message that has no vector yet counts as average."""
    known = ~np.isnan(similarity)
    if not known.any():
        return np.zeros(len(similarity))
    # A name in the question makes every "Thanks, Ana!" look close to it.
    named, others = similarity[known & (mentions > 0)], similarity[known & (mentions == 0)]
    if named.size and others.size:
        similarity = similarity - mentions * max(named.mean() - others.mean(), 0)
    spread = 3 * max(similarity[known].std(), 0.01)
    return np.where(known, (similarity - similarity[known].mean()) / spread, 0)


def _share_of_best(scores: Scores) -> Scores:
    return scores / (float(scores.max()) or 1)


def _at(values: Scores, rows: Rows) -> Scores:
    """Zero where the row is -1."""
    return np.concatenate([values, np.zeros_like(values[:1])])[rows]


def _each(values: Iterable[Any]) -> Scores:
    return np.fromiter(values, dtype=float)
