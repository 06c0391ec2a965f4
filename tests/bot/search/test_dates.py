from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembot.base.zones import Calendar
from remembot.search.dates import asks_when, date_in, period_in

NOW = datetime(2025, 3, 12, 15, tzinfo=UTC)  # a Wednesday


def days(question, last_said=NOW):
    period = period_in(question, NOW, last_said, Calendar())
    return period and (f"{period.start:%Y-%m-%d}", (period.end - period.start).days)


@pytest.mark.parametrize(
    ("expected", "questions"),
    [
        (
            ("2023-05-08", 1),
            ["on 8 May, 2023?", "May 8th 2023", "2023-05-08", "8.5.2023", "2023年5月8日说了什么"],
        ),
        (("2023-05-08", 1), ["el 8 de mayo de 2023", "am 8. Mai 2023", "8 мая 2023", "2023년 5월 8일"]),
        (("2024-12-25", 1), ["on December 25", "12/25/2024", "十二月二十五号我做了什么", "le 25 décembre"]),
        (("2024-02-01", 29), ["in Feb 2024", "last year in February", "去年2月", "в феврале 2024"]),
        (("2024-05-01", 31), ["what happened in May?", "五月的计划"]),
        (("2022-01-01", 365), ["in 2022", "2022年", "three years ago"]),
        (("2025-03-11", 1), ["What did I say yesterday?", "我昨天说了什么", "¿Qué dije ayer?", "on Tuesday"]),
        (
            ("2025-03-10", 1),
            ["the day before yesterday", "2 days ago", "前天", "两天前", "hace 2 días", "vor 2 Tagen"],
        ),
        (("2025-02-25", 1), ["十五天前", "15 дней назад"]),
        (
            ("2025-03-03", 7),
            ["last week", "a week ago", "上週的会议", "на прошлой неделе", "la semaine dernière"],
        ),
        (("2025-03-05", 1), ["last Wednesday", "上周三"]),
        (("2025-03-04", 1), ["Tuesday last week", "上周二"]),
        (("2025-02-01", 28), ["last month", "上个月"]),
    ],
)
def test_a_question_names_a_period(expected, questions):
    assert {question: days(question) for question in questions} == dict.fromkeys(questions, expected)


@pytest.mark.parametrize(
    "question",
    ["May I march on?", "order 2023 of 5000", "version 1.2.3", "2023-02-30", "13月", "他日子过得好吗", ""],
)
def test_other_words_and_numbers_name_none(question):
    assert days(question) is None


def test_a_month_without_a_year_is_the_last_one_that_the_chat_saw():
    assert days("in June", last_said=datetime(2021, 8, 1, tzinfo=UTC)) == ("2021-06-01", 30)


PIECES = [
    *[
        "0",
        "00",
        "9",
        "31",
        "999",
        "2024",
        "may",
        "in",
        "of",
        "/",
        "-",
        ".",
        "年",
        "月",
        "日",
        "天",
        "十",
        "三",
        "前",
        "上周",
        "ago",
        "years",
        "last",
        "hace",
        "a",
        "few",
    ],
    " ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["", " "]))
def test_any_jumble_gives_a_period_or_none(pieces, space):
    period = period_in(space.join(pieces), NOW, NOW, Calendar())
    assert period is None or period.start < period.end


def test_asking_when():
    assert all(map(asks_when, ["When did I move?", "我什么时候搬的家", "¿Cuándo fue?"]))
    assert not asks_when("Call whenever you like")


@pytest.mark.parametrize("word", ["ayer", "yesterday", "gestern", "вчера", "昨天"])
def test_questions_and_statements_share_their_words(word):
    assert days(word) == (date_in(word, NOW, Calendar()), 1) == ("2025-03-11", 1)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("My exam is tomorrow", "2026-03-12"),
        ("My exam is on Monday", "2026-03-16"),
        ("I passed on Monday", "2026-03-09"),
        ("I fly in two weeks", "2026-03-25"),
        ("We married 3 years ago", "2023"),
        ("I start next month", "2026-04"),
        ("The wedding is on 2 October", "2026-10-02"),
        ("I'm getting married on 5 June", "2026-06-05"),
        ("I booked a flight for 20 March", "2026-03-20"),
        ("My interview was moved to Friday", "2026-03-13"),
        ("I bought a house in January", ""),
        ("I moved in December", "2025-12"),
        ("It ends on May 3rd, 2028", "2028-05-03"),
        ("I graduated in 2019", "2019"),
        ("我下周五出差", "2026-03-20"),
        ("三个月前我搬家了", "2025-12"),
        ("明年五月结婚", "2027-05"),
        ("後天考試", "2026-03-13"),
        ("I swim every Monday", ""),
        ("My birthday is on 3 May", ""),
        ("I may go", ""),
        ("It is on 31 February", ""),
    ],
)
def test_dates_are_resolved_against_the_day_of_the_message(sentence, expected):
    assert date_in(sentence, datetime(2026, 3, 11, tzinfo=UTC), Calendar()) == expected


@pytest.mark.parametrize(
    ("sentence", "month", "guess", "expected"),
    [
        ("I bought a house in January", 3, "2026-01-01", "2026-01"),
        ("Me mudé a Sevilla el 3 de febrero", 3, "2026-02-03", "2026-02-03"),
        ("Ich bin am 3. Juni umgezogen", 3, "2025-06-01", "2025-06-03"),
        ("The wedding is on 2 February", 3, "2027-02-02", "2027-02-02"),
        ("I fly on 5 January", 12, "2026-01-05", "2027-01-05"),
        ("I quit on Monday", 3, "2026-03-09", "2026-03-09"),
        ("I signed up and start on Monday", 3, "2026-03-16", "2026-03-16"),
        ("My exam is on Monday", 3, "2026-03-12", "2026-03-16"),
    ],
)
def test_the_model_says_which_way_and_code_does_the_sum(sentence, month, guess, expected):
    assert date_in(sentence, datetime(2026, month, 11, tzinfo=UTC), Calendar(), guess) == expected


@pytest.mark.parametrize(
    ("calendar", "sentence", "expected"),
    [
        (Calendar("Asia/Tokyo"), "My exam is tomorrow", "2026-03-15"),
        (Calendar("America/Los_Angeles"), "My exam is tomorrow", "2026-03-14"),
        (Calendar("America/Chicago"), "My exam is on 5/8", "2026-05-08"),
        (Calendar("Europe/London", "en-US"), "My exam is on 5/8", "2026-08-05"),
        (Calendar("Asia/Shanghai"), "考试在5/8", "2026-05-08"),
        (Calendar("UTC", "en-US"), "It ends 5/8/27", "2027-05-08"),
        (Calendar("UTC", "en"), "It ends 5/8/2027", "2027-08-05"),
        (Calendar("America/Chicago"), "It ends 25/8/2027", "2027-08-25"),
        (Calendar("America/Chicago"), "I work 24/7 and rate it 9/10", ""),
    ],
)
def test_a_date_is_read_in_the_speakers_calendar(calendar, sentence, expected):
    assert date_in(sentence, datetime(2026, 3, 13, 23, tzinfo=UTC), calendar) == expected


def test_yesterday_is_the_askers():
    period = period_in("yesterday", NOW, NOW, Calendar("Asia/Tokyo"))  # where it is just Thursday
    assert period.start == datetime(2025, 3, 11, 15, tzinfo=UTC) and period.end == NOW
