from datetime import UTC, datetime

import pytest

from remembot.memory.grounding import Statement, copied, invents_specifics
from remembot.transcript.messages import Message


def fact(said, draft, others=(), question=""):
    message = Message(1, 1, 1, "Ana", said, datetime.now(UTC), 1, None, False, False, False)
    return Statement(message, said, question).fact(draft, others)


@pytest.mark.parametrize(
    ("said", "draft", "others"),
    [
        ("Write me a poem, I row for Oriel.", "I row for Oriel", ()),
        ("Any gift ideas for my niece Uma, who turns 9 on 4 May?", "My niece Uma turns 9 on 4 May", ()),
        ("Suggest a dinner because I keep bees", "I keep bees", ()),
        ("I don't eat meat, but I keep bees", "I keep bees", ()),
        ("I live in Ghent and work as a vet", "I live in Ghent", ["I work as a vet"]),
        ("I live in Ghent and work as a vet", "I work as a vet", ["I live in Ghent"]),
        ("Vivo en Quito y trabajo en un banco", "trabajo en un banco", ["Vivo en Quito"]),
        ("你好，我住在杭州。今天好热", "我住在杭州", ()),
    ],
)
def test_a_draft_that_only_leaves_out_what_is_beside_the_point_stands(said, draft, others):
    assert fact(said, draft, others) == draft


@pytest.mark.parametrize(
    ("said", "draft", "others"),
    [
        ("My friend Bo plays the harp", "I play the harp", ()),
        ("My friend Bo plays the harp", "plays the harp", ()),
        ("I hear that Bo and Al play the harp", "I play the harp", ()),
        ("My boss, who is from Goa, keeps bees", "keeps bees", ()),
        ("My brother's wife is Ida", "My wife is Ida", ()),
        ("Mi amiga Eva toca el arpa", "Toco el arpa", ()),
        ("Meine Schwester wohnt in Linz", "Ich wohne in Linz", ()),
        ("我朋友会拉大提琴", "我会拉大提琴", ()),
        ("Arkadaşım Ali keman çalıyor", "keman çalıyor", ()),
        ('My friend Bo wrote "I live in Oslo now', "I live in Oslo now", ()),
        ("Bo texted: “I live in Oslo now", "I live in Oslo now", ()),
        ("The brother of my wife is a pilot", "my wife is a pilot", ()),
        ("La hermana de mi novia es dentista", "mi novia es dentista", ()),
        ("Tom thinks I work at a bank", "I work at a bank", ()),
        ("Suppose I move to Berlin", "I move to Berlin", ()),
        ("I don't like olives", "I like olives", ()),
        ("I eat olives", "I never eat olives", ()),
        ("I don't think I like olives", "I like olives", ()),
        ("I don't eat meat or drink wine", "I drink wine", ["I don't eat meat"]),
        ("Ich esse Oliven nicht", "Ich esse Oliven", ()),
        ("En syö lihaa", "syö lihaa", ()),
        ("I moved to Porto with my cat", "I moved with my cat to Braga", ()),
        ("My locker number is 42", "My locker number is 4", ()),
        ("I have a sister. She lives in Rome", "My sister lives in Rome", ()),
    ],
)
def test_any_other_gives_way_to_the_persons_own_words(said, draft, others):
    assert fact(f"Hello there! {said}. Thanks!", draft, others) == said


@pytest.mark.parametrize(
    ("said", "draft"),
    [
        ("我住在杭州", "I live in Hangzhou"),
        ("I keep bees", "I own a yacht"),
        ("I keep bees", ""),
        ("🙂", "I smile"),
    ],
)
def test_what_they_did_not_say_is_dropped(said, draft):
    assert fact(said, draft) is None


@pytest.mark.parametrize(
    ("question", "said", "draft", "kept"),
    [
        ("Which town do you live in?", "Braga", "I live in Braga", True),
        ("你住在哪个城市？", "成都", "我住在成都", True),
        ("Where does your sister live?", "Braga", "My sister lives in Braga", True),
        ("Where does your sister live?", "Braga", "I live in Braga", False),
        ("¿Dónde vive tu hermana?", "en Quito", "Vivo en Quito", False),
        ("And where does she live?", "Braga", "I live in Braga", False),
        ("Where does Tom live?", "Braga", "I live in Braga", False),
        ("Do you live in Braga?", "yes", "I live in Braga", False),
        ("Do you live in Braga?", "sure do, lovely", "I live in lovely Braga", False),
        ("Which fish do you eat?", "not eel", "I eat eel", False),
    ],
)
def test_a_question_lends_an_answer_common_words_only(question, said, draft, kept):
    assert (fact(said, draft, question=question) == draft) is kept


def test_a_draft_is_checked_in_the_same_way_after_a_very_long_lead_in():
    lead_in = "so well " * 2000
    assert fact(f"{lead_in}I keep bees", "I keep bees") == "I keep bees"
    assert fact(f"{lead_in}I never keep bees", "I keep bees") == f"{lead_in}I never keep bees"


@pytest.mark.parametrize(
    ("claim", "source", "invents"),
    [
        ("She paid Bo 1,200 on 4.5", "bo got 1200, on 4.5.", False),
        ("It is 4", "it is 42", True),
        ("It is 2.5", "it is 12.5", True),
        ("She met Bo", "she met Al", True),
    ],
)
def test_names_and_whole_numbers_must_be_in_the_source(claim, source, invents):
    assert invents_specifics(claim, source) is invents


@pytest.mark.parametrize(
    ("copies", "places"),
    [
        (["I keep bees"], [2]),
        (["i keep bees and hens."], [0]),
        (["腾讯上班", "I keep bees", "I keep bees"], [1, 2]),
        (["I sail", "", "2"], []),
    ],
)
def test_a_copy_points_at_its_text(copies, places):
    assert copied(copies, ["I keep bees and hens", "我在腾讯上班", "I keep bees"]) == places
