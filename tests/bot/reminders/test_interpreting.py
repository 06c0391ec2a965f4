from datetime import UTC, datetime

import pytest

from remembot.base.zones import Calendar
from remembot.reminders.cross_check import at_odds
from remembot.reminders.cues import names_a_time_ahead
from remembot.reminders.interpreting import Interpretation, wish_in
from remembot.reminders.reading import read_when
from remembot.reminders.records import Wish
from remembot.reminders.when import BadTime

WEDNESDAY = datetime(2027, 1, 13, 14, 20, tzinfo=UTC)


def outcome(message, time_words, when):
    wish = wish_in(message, Interpretation(time_words=time_words, in_english=when), WEDNESDAY, Calendar())
    timing = wish.when.timing(WEDNESDAY, Calendar())
    return f"{timing.due_at:%m-%d %H:%M}" + " repeating" * bool(timing.repeat) + "?" * (not wish.agreed)


@pytest.mark.parametrize(
    ("message", "time_words", "when", "expected"),
    [
        ("Remind me to vote on 5 May at 16:10", "on 5 May at 16:10", "16:10", "05-05 16:10"),
        ("Remind me to vote on 5 May at 16:10", "at 16:10", "5 May at 16:10", "05-05 16:10"),
        ("Remind me to vote on 5 May at 16:10", "5 May", "5 May", "05-05 16:10"),
        ("Remind me every Friday at 4pm to tidy", "", "16:00", "01-15 16:00 repeating"),
        ("Remind me in 2 hours to log them", "in 2 hours", "2 minutes", "01-13 16:20"),
        ("这周末提醒我买菜", "这周末", "Saturday", "01-16 09:00"),
        ("Remind me Friday 22nd to vote", "Friday 22nd", "Friday the 22nd", "01-22 09:00"),
        ("3月1日晚上八点提醒我", "八点", "2019-03-01 08:00", "03-01 20:00"),
        ("Rappelle-moi demain à 9:30 du soir", "demain à 9:30 du soir", "tomorrow at 21:30", "01-14 21:30"),
        ("Erinnere mich in zwei Stunden", "in zwei Stunden", "in 2 hours", "01-13 16:20"),
        ("Erinnere mich übermorgen um elf", "übermorgen um elf", "tomorrow at 11:00", "01-15 11:00"),
    ],
)
def test_a_time_that_the_message_bears_out_is_taken_whole(message, time_words, when, expected):
    assert outcome(message, time_words, when) == expected


@pytest.mark.parametrize(
    ("message", "time_words", "when", "expected"),
    [
        ("On Friday, remind me at 9 to pack", "at 9", "Friday at 09:00", "01-15 09:00?"),
        ("Remind me at 3pm est to pack", "at 3pm est", "15:00", "01-13 15:00?"),
        ("On Friday, remind me at 5 to pack", "at 5", "17:00", "01-13 17:00?"),
        ("I fly on Friday at 3pm, remind me 2 hours before", "Friday at 3pm", "", "01-15 15:00?"),
        ("Remind me on Monday at 8 to pack", "every weekday", "every weekday", "01-18 08:00?"),
        ("Erinnere mich am Freitag um 17 Uhr", "am Freitag um 17 Uhr", "17:00", "01-13 17:00?"),
        ("Erinnere mich am Freitag um 17 Uhr", "am Freitag um 17 Uhr", "Friday", "01-15 09:00?"),
        ("Erinnere mich am Freitag um 17 Uhr", "am Freitag um 17 Uhr", "Monday at 17:00", "01-18 17:00?"),
        ("Erinnere mich am Freitag um 17 Uhr", "um 17 Uhr", "17:00", "01-13 17:00?"),
        ("Erinnere mich am Freitag um 17 Uhr", "Friday at 5", "Friday at 17:00", "01-15 17:00?"),
    ],
)
def test_any_other_needs_a_yes(message, time_words, when, expected):
    assert outcome(message, time_words, when) == expected


@pytest.mark.parametrize(
    ("message", "time_words", "when", "fault"),
    [
        ("Remind me to pack", "tomorrow", "tomorrow at 09:00", "unreadable"),
        ("Remind me at 9 EST to pack", "at 9 EST", "9 EST", "unreadable"),
        ("Remind me on 31 February to pack", "31 February", "31 February", "no_such_day"),
    ],
)
def test_a_time_that_is_made_up_or_half_understood_is_refused(message, time_words, when, fault):
    with pytest.raises(BadTime, match=fault):
        outcome(message, time_words, when)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("at 6, tell me to leave", None, True),
        ("nag me every morning about it", None, True),
        ("十分钟后喊我", None, True),
        ("dis-le-moi dans une heure", None, True),
        ("скажи мне завтра", None, True),
        ("sano minulle klo 18:30", None, True),
        ("yarım saat sonra söyle", "tr", True),
        ("30分後に教えて", "ja", True),
        ("How are you today?", None, False),
        ("Good morning! That 9 was a lucky cat 5", None, False),
        ("I swam yesterday, and ran two weeks ago", None, False),
        ("Quanto custa agora?", "pt-BR", False),
    ],
)
def test_a_time_ahead_is_noticed(text, language, expected):
    assert names_a_time_ahead(text, Calendar(language=language)) is expected


@pytest.mark.parametrize(
    ("message", "fit", "odd"),
    [
        ("今晚九点半提醒我 pack", ["today at 21:30"], ["tonight at 9", "Friday at 21:00"]),
        ("Remind me in 2 hours to pack", ["in 120 minutes", "at 16:20"], ["in 2 minutes"]),
        ("Remind me every Monday at 8 to pack", ["every Monday at 08:00"], ["Monday at 08:00", "daily at 8"]),
        ("Remind me tomorrow to pack", ["14 January at 09:00", "Thursday at 10"], ["Friday at 09:00"]),
        ("Remind me at 5 to pack for Friday", ["today at 17:00"], ["today at 18:00"]),
        (
            "Remind me to pack on Monday at 8; also Friday at 9",
            ["Monday at 8", "Friday at 9"],
            ["Sunday at 9"],
        ),
        ("Remind me at 9 EST to pack", ["tomorrow at 14:00"], ["tomorrow at 09:00"]),
        ("Remind me tomorrow at 5:30am to pack", ["tomorrow at 05:30"], ["tomorrow at 5:30"]),
        ("Remind me tomorrow at 7pm to pack", ["tomorrow at 19:00"], ["tomorrow at 07:00"]),
        ("Remind me at 10:30am to pack", ["10:30"], ["22:30"]),
        ("Remind me at 7 in the evening to pack", ["19:00"], ["07:00"]),
        ("Remind me Friday 22nd at 7pm to pack", ["22 January at 19:00"], ["22 January at 07:00"]),
        ("Remind me tomorrow at eight thirty to pack", ["tomorrow at 08:30"], ["tomorrow at 08:00"]),
        ("Remind me Friday night at 1am to pack", ["Saturday at 01:00"], ["Friday at 01:00"]),
        ("Remind me a week from tomorrow to pack", ["21 January"], []),
        ("demain à 10:30 du soir: pack", ["tomorrow at 22:30"], []),
        ("Remind me on weekdays at 7:45 to pack", ["every weekday at 07:45"], ["every weekday at 07:00"]),
        ("sábado a las cinco: pack", ["Saturday at 17:00", "16 January at 17:00"], ["in 20 minutes"]),
        ("de lunes a viernes a las 7:30: pack", ["every weekday at 19:30"], ["every weekday at 07:00"]),
        ("cada mañana y tarde: pack", ["every day at 18:00"], []),
        ("le 3 mars, pack", ["3 March at 09:00"], ["3 May at 09:00"]),
        ("ieri ho scordato; fra 10 minuti, pack", ["in 10 minutes"], []),
        ("Remind me how to pack", [], ["in 5 minutes"]),
        ("muistuta puoli yhdeksältä: pack", ["at 20:30"], []),
    ],
)
def test_a_time_is_at_odds_only_with_what_the_message_plainly_names(message, fit, odd):
    text = "pack for Friday" if "pack for" in message else "pack"
    wishes = {words: Wish(text, read_when(words, Calendar()), False) for words in fit + odd}
    assert [words for words, wish in wishes.items() if at_odds(wish, message, WEDNESDAY, Calendar())] == odd
