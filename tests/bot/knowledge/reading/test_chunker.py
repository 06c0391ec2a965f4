import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembot.knowledge.reading.blocks import Row, Text
from remembot.knowledge.reading.chunker import chunks_of

WORDS = st.sampled_from(["word", "Next", "字", "ภาษา", " ", ". ", "。", "，", "\n", "\n\n", "x" * 70])
TEXTS = st.lists(WORDS, min_size=30, max_size=300).map("".join)


def split(text, size=100, overlap=30):
    return [chunk.text for chunk in chunks_of([Text(text)], size, overlap)]


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, st.integers(0, 200), st.integers(1, 50))
def test_chunks_are_verbatim_bounded_and_the_same_however_the_text_arrives(text, overlap, step):
    chunks = split(text, overlap=overlap)
    assert all(chunk in text and 0 < len(chunk) <= 100 for chunk in chunks)
    pieces = [Text(text[start : start + step]) for start in range(0, len(text), step)]
    assert [chunk.text for chunk in chunks_of(pieces, 100, overlap)] == chunks
    assert "".join("".join(split(text, overlap=0)).split()) == "".join(text.split())


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.tuples(st.text("ab ", max_size=150), TEXTS), max_size=3))
def test_rows_are_bounded(fields):
    assert all(len(chunk.text) <= 100 for chunk in chunks_of([Row(fields)], 100, 30))


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Li paid {}.5 now. ",
        "他说：“第{}项，完成了。”",
        "यह वाक्य {} पूरा है। ",
        "هل هذا {} صحيح؟ ",
        "ประโยคที่{}จบแล้ว ",
    ],
)
def test_chunks_are_whole_sentences_and_overlap(sentence):
    sentences = [sentence.format(number) for number in range(10, 40)]
    runs = {"".join(sentences[a:b]).strip(): (a, b) for a, b in itertools.combinations(range(31), 2)}
    spans = [runs[chunk] for chunk in split("".join(sentences))]
    assert spans[0][0] == 0 and spans[-1][1] == 30
    assert all(before[0] < after[0] < before[1] for before, after in itertools.pairwise(spans))


def test_a_paragraph_break_beats_a_later_sentence_break():
    first, second = "First words. " * 4 + "End.", "Second words. " * 5 + "End."
    assert split(f"{first}\n\n{second}", overlap=0) == [first, second]


def test_unbroken_text_overlaps_and_is_not_cut_inside_a_letter():
    letters = [chr(0x1000 + place % 30) + "\u102d\u102f" for place in range(60)]
    assert split("".join(letters)) == ["".join(letters[:33]), "".join(letters[23:56]), "".join(letters[46:])]


def test_no_chunk_is_only_overlap():
    text = "One more sentence. " * 5
    assert split(text + "\n" * 300) == [text.strip()]
