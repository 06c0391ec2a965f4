import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembot.base.zones import Calendar
from remembot.reminders.reading import read_request, read_when
from remembot.reminders.telling import time_and_repeat
from remembot.reminders.when import BadTime

LISBON = Calendar("Europe/Lisbon")
WEDNESDAY_AFTERNOON = datetime(2027, 1, 13, 14, 20, tzinfo=UTC)


def told(when, calendar=LISBON):
    return written(when.timing(WEDNESDAY_AFTERNOON, calendar), calendar)


def written(timing, calendar=LISBON):
    words = time_and_repeat(timing.due_at, timing.repeat, Calendar(calendar.zone, "en-GB"))
    return re.sub(r"(\d+) ([A-Z]\w\w)", r"\2 \1", words).replace(" 2027", "").replace(",", "")


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


TIMES = """
    in 90 minutes; in 1h30m; in an hour and a half; 1.5 hours from now; 一个半小时后; 90分钟以后 | Wed Jan 13 15:50
    in 2 hours and 15 minutes; in 2h 15min | Wed Jan 13 16:35
    2027-02-05 5:00; 2027-02-05 05:00:30 | Fri Feb 5 05:00
    every month; monthly | Sat Feb 13 09:00 then every month on day 13
    every first Monday | Mon Feb 1 09:00 then every month on the first Mon
    每周一三五早上8点; Mon, Wed & Fri at 8 | Fri Jan 15 08:00 then every week on Mon Wed Fri
    in half an hour; 30m; 半小时后 | Wed Jan 13 14:50
    in 2 days; 两天后; in 48 hours | Fri Jan 15 14:20
    in 2 days at 9; 后天上午九点; Friday; the day after tomorrow; on the 15th; 15号; next Friday; 15/1 | Fri Jan 15 09:00
    in 1 month | Sat Feb 13 14:20
    at 9; tonight; at 9pm; 9 p.m.; today at 9; at 9 in the evening; 今晚; 晚上9点; 21:00; tonight at nine | Wed Jan 13 21:00
    09:00; at 9am; tomorrow; tomorrow morning; at 9 tomorrow; 明早; 2027-01-14T09:00; 14.1.2027 9:00 | Thu Jan 14 09:00
    at 5:30; half past five; 下午五点半; 17点30; at 17.30; this afternoon at 05:30 | Wed Jan 13 17:30
    tomorrow at 12; tomorrow at noon; tomorrow 12pm; 明天中午12点 | Thu Jan 14 12:00
    midnight; tonight at 12; at 12am; 今晚12点; 00:00; today at midnight | Thu Jan 14 00:00
    tonight at 1; 明天凌晨1点; tonight at 1am; tonight at 01:00; 半夜1点 | Thu Jan 14 01:00
    tomorrow night at 1am; Thursday night at 1; at 1am on Thursday night | Fri Jan 15 01:00
    Friday night at 12:30am; Friday night at 00:30; 周五晚上12点半 | Sat Jan 16 00:30
    every Friday night at 1am | Sat Jan 16 01:00 then every week on Sat
    这周末; 周末; 本周末 | Sat Jan 16 09:00
    下周末; 下个星期末 | Sat Jan 23 09:00
    the first Monday in March; the 1st Monday of March 2027; the first day of March | Mon Mar 1 09:00
    the last Friday of March | Fri Mar 26 09:00
    the first Monday in January | Mon Jan 3 2028 09:00
    the last day of February; 下个月底 | Sun Feb 28 09:00
    a week from Friday | Fri Jan 22 09:00
    tomorrow at eight thirty; tomorrow at eight-thirty am; tomorrow at about 8:30 | Thu Jan 14 08:30
    at ten to five; at four fifty; at ten minutes to 5pm | Wed Jan 13 16:50
    tomorrow at quarter to one; tomorrow at twelve forty-five; tomorrow at a quarter to 1pm | Thu Jan 14 12:45
    3 days from Friday | unreadable
    Wednesday at 16:00; 周三下午四点 | Wed Jan 13 16:00
    next Wednesday at 16:00; Wednesday next week at 4; 下周三16:00; next week at 4pm; 下周三四点 | Wed Jan 20 16:00
    Wednesday at 10:00 | Wed Jan 20 10:00
    next week on Monday; 下星期一 | Mon Jan 18 09:00
    5 May at 10:00; May 5th, 2027 10am; Wednesday 5 May 10:00; 5月5日10点; 五月五号上午十点; on 5/5 at 10 | Wed May 5 10:00
    2 January | Sun Jan 2 2028 09:00
    29 February | Tue Feb 29 2028 09:00
    the last day of the month; at the end of the month; 月底; on the 31st | Sun Jan 31 09:00
    the 3rd of next month; 下个月3号 | Wed Feb 3 09:00
    daily at 8; every day at 08:00; every morning at 8; at 8 every day; 每天早上8点 | Thu Jan 14 08:00 then every day
    every evening at 8; every day 8pm; 每晚8点 | Wed Jan 13 20:00 then every day
    every weekday at 8:15; weekdays 08:15; Mon-Fri 8:15; every Monday to Friday at 8:15; 工作日8点一刻; 每周一到周五8:15 | Thu Jan 14 08:15 then every weekday
    every Monday and Thursday; on Mondays and Thursdays; 每周一、四; 每周一和周四 | Thu Jan 14 09:00 then every week on Mon Thu
    every second Tuesday; every other Tuesday; every 2 weeks on Tuesday; 每两周的周二; 隔周二 | Tue Jan 19 09:00 then every 2 weeks on Tue
    the second Tuesday of every month; every second Tuesday of the month; monthly on the second Tuesday; 每月第二个周二 | Tue Feb 9 09:00 then every month on the second Tue
    the last Friday of each month; 每个月最后一个星期五 | Fri Jan 29 09:00 then every month on the last Fri
    the last day of every month; every month on the last day; monthly on the month's last day; 每月最后一天; 每月底 | Sun Jan 31 09:00 then every month on its last day
    every month on the 1st; the first of every month; the 1st of every month; 每月1号 | Mon Feb 1 09:00 then every month on day 1
    every year on 5 May; 每年5月5日 | Wed May 5 09:00 then every year
    every 3 days starting Friday at 10:00 | Fri Jan 15 10:00 then every 3 days
    every day from Friday at 10:00 | Fri Jan 15 10:00 then every day
    every Monday from 1 March | Mon Mar 1 09:00 then every week on Mon
    every Friday at midnight | Sat Jan 16 00:00 then every week on Sat
    every 2 hours; 每两小时; 每隔2个小时 | Wed Jan 13 16:20 then every 2 hours
    every day at 8 for 5 days; every day until Monday at 8; daily at 8 until 18 January; 每天8点连续5天 | Thu Jan 14 08:00 then every day until Mon Jan 18
"""


@pytest.mark.parametrize(("ways", "meant"), table(TIMES))
def test_times(ways, meant):
    def read(words):
        try:
            return told(read_when(words, LISBON))
        except BadTime as bad:
            return bad.fault

    assert {words: got for words in ways.split("; ") if (got := read(words)) != meant} == {}


REQUESTS = """
    me tomorrow at 9 to call mum | Thu Jan 14 09:00 | call mum
    me to call May at 5pm | Wed Jan 13 17:00 | call May
    tomorrow call mum at 8:30 | Thu Jan 14 08:30 | call mum
    take the pills daily at 9 | Thu Jan 14 09:00 then every day | take the pills
    buy 2 eggs in 10 minutes | Wed Jan 13 14:30 | buy 2 eggs
    in 10 minutes Monday's report at 5 | Wed Jan 13 14:30 | Monday's report at 5
    in 10 minutes 5 push-ups | Wed Jan 13 14:30 | 5 push-ups
    in 2 days see the doctor | Fri Jan 15 14:20 | see the doctor
    tomorrow at 7 morning run | Thu Jan 14 07:00 | morning run
    Friday at 4 weekly report | Fri Jan 15 16:00 | weekly report
    at 18:00 book a table for Friday | Wed Jan 13 18:00 | book a table for Friday
    at 18:00 sun cream | Wed Jan 13 18:00 | sun cream
    tomorrow 10:00: amend the contract | Thu Jan 14 10:00 | amend the contract
    tomorrow at 9 amend the contract | Thu Jan 14 09:00 | amend the contract
    tomorrow at 9 TEST the alarm | Thu Jan 14 09:00 | TEST the alarm
    明天早上9点提醒我给妈妈打电话 | Thu Jan 14 09:00 | 给妈妈打电话
    明天早上9点在公司开会 | Thu Jan 14 09:00 | 在公司开会
    明天8点早餐 | Thu Jan 14 08:00 | 早餐
    周一一起吃饭 | Mon Jan 18 09:00 | 一起吃饭
    in 2 days Monday meeting | Fri Jan 15 14:20 | Monday meeting
    in 10 minutes last call | Wed Jan 13 14:30 | last call
    tomorrow three days of leave begin | Thu Jan 14 09:00 | three days of leave begin
    10分钟后 喝水 | Wed Jan 13 14:30 | 喝水
    明天提醒我下午3点开会 | Thu Jan 14 15:00 | 开会
    每天提醒我晚上8点吃药 | Wed Jan 13 20:00 then every day | 吃药
    明天清晨5点起床 | Thu Jan 14 05:00 | 起床
    明天早上提醒我下午3点开会 | Thu Jan 14 09:00 | 下午3点开会
    明天提醒我买下午3点的票 | Thu Jan 14 09:00 | 买下午3点的票
    明天提醒我买一点水果 | Thu Jan 14 09:00 | 买一点水果
    晚上8点提醒我准备明天的会 | Wed Jan 13 20:00 | 准备明天的会
    晚上8点提醒我坐3号线 | Wed Jan 13 20:00 | 坐3号线
    这周末下午3点 买菜 | Sat Jan 16 15:00 | 买菜
    a week from Friday dentist | Fri Jan 22 09:00 | dentist
    tomorrow at about 5 call Bo | Thu Jan 14 17:00 | call Bo
    tomorrow to call mum in the evening | Thu Jan 14 19:00 | call mum
    tomorrow at 8 call mum in the evening | Thu Jan 14 20:00 | call mum
    at 8 tomorrow evening call mum | Thu Jan 14 20:00 | call mum
    at 1am Friday night taxi | Sat Jan 16 01:00 | taxi
    at 8am take pills every day | Thu Jan 14 08:00 then every day | take pills
    at 8am take pills daily | Thu Jan 14 08:00 then every day | take pills
    at 9 to pay rent on the 1st of every month | Mon Feb 1 09:00 then every month on day 1 | pay rent
    in 2 hours buy 3 tickets for Friday's game | Wed Jan 13 16:20 | buy 3 tickets for Friday's game
    tomorrow buy 3 tickets for the 7pm show | Thu Jan 14 09:00 | buy 3 tickets for the 7pm show
    tomorrow book a table for 7pm | Thu Jan 14 09:00 | book a table for 7pm
    tomorrow at work print 2 copies | Thu Jan 14 09:00 | at work print 2 copies
    tomorrow say 3 prayers | Thu Jan 14 09:00 | say 3 prayers
    tomorrow look at one of the files | Thu Jan 14 09:00 | look at one of the files
    tomorrow sort by 2 columns | Thu Jan 14 09:00 | sort by 2 columns
    at 5pm walk for 30 minutes | Wed Jan 13 17:00 | walk for 30 minutes
    明天提醒我下午茶 | Thu Jan 14 15:00 | 下午茶
    明天提醒我快一点 | Thu Jan 14 09:00 | 快一点
    Friday movie night | Fri Jan 15 09:00 | movie night
    Friday at 4 2nd interview | Fri Jan 15 16:00 | 2nd interview
    at 5pm meet Bo on the 3rd floor | Wed Jan 13 17:00 | meet Bo on the 3rd floor
    at 5pm watch Monday Night Football | Wed Jan 13 17:00 | watch Monday Night Football
    at 5pm Central Park run | Wed Jan 13 17:00 | Central Park run
    at 5pm twenty push-ups | Wed Jan 13 17:00 | twenty push-ups
    at 5pm join the daily | Wed Jan 13 17:00 | join the daily
    at 9pm note what I did today | Wed Jan 13 21:00 | note what I did today
    daily at 9pm plan tomorrow | Wed Jan 13 21:00 then every day | plan tomorrow
"""


@pytest.mark.parametrize(("words", "time", "text"), table(REQUESTS))
def test_a_request_is_parted_into_its_time_and_its_text(words, time, text):
    request = read_request(words, LISBON)
    assert (told(request.when), request.text) == (time, text)


REFUSED = """
    call mum | unreadable
    walk 500m | unreadable
    mañana a las 9 llamar a mamá | unreadable
    book a table for Friday | unreadable
    call mum tomorrow about dinner at 8 | unreadable
    tomorrow at 9 EST call the bank | unreadable
    tomorrow at 9 New York time to call the bank | unreadable
    every day at 9 and 21:00 pills | unreadable
    every day except Sunday pills | unreadable
    tomorrow 9 call mum | unreadable
    at 9 30 leave | unreadable
    tomorrow 14:00 +02:00 call | unreadable
    tomorrow 14:00 Europe/Paris call | unreadable
    every hour between 9 and 5 stretch | unreadable
    every 2 hours for 6 hours drops | unreadable
    每天9点和21点吃药 | unreadable
    Friday 22nd dentist | unreadable
    3 days from Friday dentist | unreadable
    every Monday in March swim | unreadable
    tomorrow 7.30 gym | unreadable
    tomorrow 1730 gym | unreadable
    tomorrow about 5 gym | unreadable
    tomorrow at half 7 gym | unreadable
    tomorrow at 8 thirty gym | unreadable
    tomorrow late afternoon gym | unreadable
    tomorrow at 3pm est call Bo | unreadable
    tomorrow at 3pm (PST) call Bo | unreadable
    tomorrow at 3pm Pacific call Bo | unreadable
    tomorrow at 3pm London time call Bo | unreadable
    tomorrow call Bo at 3pm est | unreadable
    Monday to call at 3pm the dentist | unreadable
    at 5pm call mum tomorrow | unreadable
    at 8am take pills every day with water | unreadable
    every month pay rent on the 1st | unreadable
    every 2 hours on weekdays stretch | unreadable
    daily at 8 take pills until Friday | unreadable
    明天黄昏6点散步 | unreadable
    明天八点差十分开会 | unreadable
    tomorrow send the report weekly | unreadable
    每天早晚吃药 | unreadable
    下个月初交房租 | unreadable
    31 February pay | no_such_day
    2027-13-01 pay | no_such_day
    tomorrow at 25:00 pay | no_such_day
    Monday 5 May pay | no_such_day
    today at 08:00 pay | past
    13 January at 08:00 pay | past
    2020-01-01 10:00 pay | past
    every minute pay | too_often
    every 0 days pay | no_such_day
    in 999999 years pay | too_far
"""


@pytest.mark.parametrize(("words", "fault"), table(REFUSED))
def test_what_is_not_understood_is_not_guessed_at(words, fault):
    with pytest.raises(BadTime, match=fault):
        told(read_request(words, LISBON).when)


def test_a_date_with_slashes_is_read_as_the_country_writes_it():
    chicago = Calendar("America/Chicago")
    assert told(read_when("5/8", chicago), chicago) == "Sat May 8 09:00"
    assert told(read_when("5/8", LISBON)) == "Thu Aug 5 09:00"


@pytest.mark.parametrize(
    ("now", "words", "meant"),
    [
        ("13 00:30", "tonight at 1am", "13 01:00"),
        ("13 00:30", "tonight at 11", "13 23:00"),
        ("13 23:00", "tonight at 2am", "14 02:00"),
        ("17 08:00", "这周末", "17 09:00"),
    ],
)
def test_a_night_or_a_weekend_may_have_begun(now, words, meant):
    timing = read_when(words, LISBON).timing(datetime.fromisoformat(f"2027-01-{now}Z"), LISBON)
    assert f"{timing.due_at:%d %H:%M}" == meant


MOVES = """
    tomorrow at 7pm | 7:30 | Thu Jan 14 19:30
    tomorrow at 7pm | 07:30 | Thu Jan 14 07:30
    tomorrow at 7pm | 7:30am | Thu Jan 14 07:30
    tomorrow at 7pm | 10:30 | Thu Jan 14 10:30
    tomorrow at 7pm | Friday at 8 | Fri Jan 15 20:00
    tomorrow at 10pm | 10:30 | Thu Jan 14 22:30
    tomorrow at 5am | 5:30 | Thu Jan 14 05:30
    tomorrow at 9am | at 5 | Thu Jan 14 17:00
    tomorrow at 9am | at 8 | Thu Jan 14 08:00
    every Friday at 23:00 | midnight | Sat Jan 16 00:00 then every week on Sat
    every Friday at 23:00 | 12:30 | Sat Jan 16 00:30 then every week on Sat
    every Friday at midnight | 23:00 | Fri Jan 15 23:00 then every week on Fri
    every Friday at midnight | midnight | Sat Jan 16 00:00 then every week on Sat
    the last day of every month at 23:00 | midnight | Mon Feb 1 00:00 then every month on day 1
    the 1st of every month at 00:00 | 23:30 | Sun Jan 31 23:30 then every month on its last day
"""


@pytest.mark.parametrize(("first", "then", "meant"), table(MOVES))
def test_a_move_is_read_by_the_time_that_the_reminder_had(first, then, meant):
    old = read_when(first, LISBON).timing(WEDNESDAY_AFTERNOON, LISBON)
    assert written(read_when(then, LISBON).instead_of(old, WEDNESDAY_AFTERNOON, LISBON)) == meant


def test_only_a_time_on_the_clock_needs_a_zone():
    needs = [
        read_when(words, LISBON).needs_zone for words in ("in 2 days", "hourly", "in 2 days at 9", "daily")
    ]
    assert needs == [False, False, True, True]


PIECES = sorted({piece for ways, _ in table(TIMES) for piece in ways.replace(";", "").split()})


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*PIECES, *(w for ways, _ in table(TIMES) for w in ways.split("; "))]), max_size=4
    )
)
def test_any_jumble_is_refused_or_lies_ahead(pieces):
    try:
        timing = read_request(" ".join(pieces), LISBON).when.timing(WEDNESDAY_AFTERNOON, LISBON)
    except BadTime:
        return
    assert timing.due_at > WEDNESDAY_AFTERNOON
    following = timing.after(timing.due_at, LISBON.zone)
    assert not following or following.due_at > timing.due_at
    assert time_and_repeat(timing.due_at, timing.repeat, LISBON)
