import pytest

from remembot.search.terms import query_terms
from remembot.transcript.speakers import BOT, subject_of

SPEAKERS = {
    BOT: "",
    1: "Melanie Okafor",
    2: "xX_DarkTom_99",
    3: "Анна",
    4: "王小明",
    5: "José the coffee guy",
}
ASKER = 9


def subject(question):
    return subject_of(question, query_terms(question), SPEAKERS, [ASKER])


@pytest.mark.parametrize(
    ("question", "authors"),
    [
        ("What is Melanie's job?", {1}),
        ("where does melanie work", {1}),
        ("What did Mel tell my sister?", {1}),
        ("Did Okafor and Tom meet?", {1, 2}),
        ("Какая собака у Анны?", {3}),
        ("小明住在哪里？", {4}),
        ("Is jose coming?", {5}),
        ("Who likes coffee after dark?", set()),
        ("Who brought the melon?", set()),
        ("Do you remember where I live?", {ASKER}),
        ("我住在哪里", {ASKER}),
        ("¿Cómo se llama mi perro?", {ASKER}),
        ("Which book did you recommend for my trip?", {BOT}),
        ("你推荐了哪本书", {BOT}),
    ],
)
def test_whose_words_a_question_is_after(question, authors):
    assert subject(question).authors == authors


def test_only_the_name_leaves_the_keywords():
    assert {term.word for term in subject("Does Mel like coffee?").names} == {"mel"}


def test_a_full_name_leaves_out_those_who_share_a_part_of_it():
    speakers = {1: "Ana Silva", 2: "Ana Costa", 3: "Rui Silva", 4: "Ben"}

    def named(question):
        return [one.authors for one in subject_of(question, query_terms(question), speakers, []).named]

    assert named("What did Ben tell Ana Silva?") == [{4}, {1}]
    assert named("What did Ana tell Ben?") == [{1, 2}, {4}]
