import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembot.search.terms import MAX_QUERY_TERMS, distinctive_words, fold, index_terms, query_terms


def matched(query, text):
    held = set(index_terms(text))
    return {term.word for term in query_terms(query) if held.intersection(term.variants)}


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("adopting", "We adopted two cats"),
        ("cat", "my cat's bowl"),
        ("war", "The war is over"),
        ("cancion", "Me gustan las canciones de mi abuela"),
        ("té", "Me gusta el té con leche"),
        ("Haus", "Wir haben die Häuser gesehen"),
        ("strasse", "Straße"),
        ("manger", "Les pommes que j'ai mangées"),
        ("informação", "Eu não tenho as informações"),
        ("kitap", "Bu kitapları çok seviyorum"),
        ("gözlük", "Benim gözlükler nerede"),
        ("istanbul", "İSTANBUL'da"),
        ("oraș", "Am fost în orașul vechi"),
        ("pho", "Tôi rất thích phở"),
        ("кошка", "У меня две кошки"),
        ("елка", "Ёлки"),
        ("γατα", "Έχω δύο γάτες"),
        ("كتاب", "قرأت الْكِتَابَ"),
        ("مدرسة", "ذهبت إلى المدرسة"),
        ("کتاب", "من کتاب\u200cها را دارم"),
        ("किताब", "मेरे पास किताबें हैं"),
        ("שלום", "שָׁלוֹם"),
        ("猫", "小明有 2 个貓"),
        ("台湾", "我住在臺灣"),
        ("里面", "在房子裡面"),
        ("python", "我用Ｐｙｔｈｏｎ写代码"),
        ("ラーメン", "昨日ﾗｰﾒﾝを食べた"),
        ("고양이", "고양이를 키워요"),
        ("집", "집에 가요"),
        ("แมว", "ฉันมีแมวสองตัว"),
        ("งู", "ฉันกลัวงูมาก"),
        ("42", "الغرفة ٤٢"),
        ("12000", "It cost 12,000 euros"),
        ("size", "set max_size"),
    ],
)
def test_a_word_is_found_in_another_form(query, text):
    assert matched(query, text)
    assert not matched(query, "An unrelated remark 别处 иное")


@pytest.mark.parametrize(("query", "text"), [("care", "my car"), ("काम", "कम"), ("ปู", "ปี"), ("パン", "ハン")])
def test_different_words_stay_different(query, text):
    assert not matched(query, text)


@pytest.mark.parametrize(("whole", "other"), [("err-4012", "4012 err"), ("1.2.3", "3.2.1"), ("c++", "c")])
def test_an_identifier_also_counts_as_a_whole(whole, other):
    assert matched(whole, f"See {whole.upper()}.") - matched(whole, other) == {whole}


def test_terms_count_occurrences_and_skip_stop_words():
    assert index_terms("The cat and the cats") == index_terms("cat") * 2
    assert [term.word for term in query_terms("Where didn't my cats see a cat?")] == ["cat", "see"]
    assert [term.word for term in query_terms("¿Dónde está el gato?")] == ["gato"]
    assert {term.word: term.weight for term in query_terms("披萨")} == {"披萨": 1, "披": 0.4, "萨": 0.4}


def test_stored_hashes_stay_valid():
    assert index_terms("cats 猫 dogs") == [-1318030311, -1375596852, 98480656]


def test_a_huge_query_keeps_both_ends():
    words = [term.word for term in query_terms(f"alpha {' '.join(f'w{n}' for n in range(50_000))} omega")]
    assert len(words) == MAX_QUERY_TERMS
    assert {"alpha", "omega"} <= set(words)


@pytest.mark.parametrize(
    "stop_words", ["", "el los", "der und", "les je", "bir çok", "olen että", "yang dan"]
)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(word=st.text("abcdeéiıklnñorsştuüz", min_size=9, max_size=14))
def test_an_exact_word_matches_whatever_language_the_text_seems_to_be(stop_words, word):
    assert (
        matched(word, f"{stop_words} {word}") == matched(fold(word), f"{stop_words} {word}") == {fold(word)}
    )


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cn", "Co"]), max_size=30))
def test_any_text_matches_its_own_terms(text):
    held = set(index_terms(text))
    terms = query_terms(text)
    assert all(-(2**31) <= term < 2**31 for term in held)
    assert all(held.intersection(term.variants) for term in terms)
    assert len({term.word for term in terms}) == len(terms)


def test_distinctive_words():
    assert distinctive_words("My PIN is 4921, at the Café") == {"pin", "4921", "cafe"}
    assert "猫" in distinctive_words("我有貓") & distinctive_words("你的猫很可爱")
    assert not distinctive_words("我的是披萨") & distinctive_words("我的是面条")
    assert "war" in distinctive_words("war")
