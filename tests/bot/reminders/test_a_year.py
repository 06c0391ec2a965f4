"""A year of repeating reminders on a moved clock, against a reckoning that shares no code with the bot's."""

import random
from calendar import monthrange
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from remembot.base.zones import Calendar
from remembot.db.pool import fetch_rows, fetch_value, open_pool
from remembot.reminders import records
from remembot.reminders.reading import read_when
from remembot.reminders.ringing import ring_due

START = datetime(2027, 12, 27, 12, tzinfo=UTC)  # a Monday, before a leap year
END = START + timedelta(370)
ZONES = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"]
# These are skipped, or come twice, when the clocks change in one of the zones.
HOURS = [time(0, 30), time(1, 30), time(1, 45), time(2, 15), time(2, 30), time(23, 30)]


def last_day(day):
    return monthrange(day.year, day.month)[1]


RULES = {
    "every day": lambda day, first: True,
    "every weekday": lambda day, first: day.weekday() < 5,
    "every Sunday": lambda day, first: day.weekday() == 6,
    "every second Tuesday": lambda day, first: day.weekday() == 1 and (day - first).days % 14 == 0,
    "every 3 days": lambda day, first: (day - first).days % 3 == 0,
    "the last day of every month": lambda day, first: day.day == last_day(day),
    "every month on the 30th": lambda day, first: day.day == min(30, last_day(day)),
    "the last Sunday of every month": lambda day, first: day.weekday() == 6 and day.day + 7 > last_day(day),
    "every year on 29 February": lambda day, first: day.month == 2 and day.day == last_day(day),
}


def moment(day, hour, zone):
    """The first minute at which the clock shows that time, or for a skipped one, would have."""
    wall = datetime.combine(day, hour)
    around = [wall.replace(tzinfo=UTC) + timedelta(days) for days in (-2, 2)]
    guesses = [wall.replace(tzinfo=UTC) - each.astimezone(ZoneInfo(zone)).utcoffset() for each in around]
    shown = [guess for guess in guesses if guess.astimezone(ZoneInfo(zone)).replace(tzinfo=None) == wall]
    return min(shown, default=guesses[0])


class Expected:
    def __init__(self, rule, hour, zone):
        self.hour, self.zone = hour, zone
        days = [date(2027, 12, 26) + timedelta(n) for n in range(380)]
        ahead = [day for day in days if moment(day, hour, zone) > START]
        first = next(day for day in ahead if RULES[rule](day, day))
        self.days = [day for day in ahead if day >= first and RULES[rule](day, first)]

    @property
    def due(self):
        return moment(self.days[0], self.hour, self.zone) if self.days else END + timedelta(999)

    def ring(self, now):
        """Once, however many times have passed."""
        first = self.due
        while self.due <= now:
            self.days.pop(0)
        return [first] * (first <= now)


async def add(conn, person, words, zone):
    timing = read_when(words, Calendar(zone)).timing(START, Calendar(zone))
    query = """
        insert into reminders (person_id, chat_id, private, text, author_name, asked_at, agreed)
        values (%s, 1, false, %s, '', now(), true) returning id
    """
    id = await fetch_value(conn, query, [person, words])
    await records.schedule(conn, [(*await records.select(conn, "r.id = %(id)s", {"id": id}), timing)])
    return id


async def test_a_year_in_five_zones_with_moves_and_outages(database_url):
    dice, expected, theirs = random.Random(17), {}, defaultdict(list)
    async with open_pool(database_url, 1) as pool, pool.connection() as conn:
        await conn.execute("insert into chats (key, private, lane) values ('telegram:-1', false, 'telegram')")
        for zone in [*ZONES, ZONES[0]]:
            query = "insert into people (key, zone) values (gen_random_uuid(), %s) returning id"
            person = await fetch_value(conn, query, [zone])
            for rule in RULES:
                hour = dice.choice(HOURS)
                id = await add(conn, person, f"{rule} at {hour:%H:%M}", zone)
                expected[id] = Expected(rule, hour, zone)
                theirs[person].append(expected[id])
        traveller, now, rung, outages, moves = person, START, 0, 0, 0
        while now < END:
            outage = dice.random() < 0.01
            now += timedelta(days=dice.uniform(3, 9)) if outage else timedelta(hours=dice.uniform(12, 22))
            outages += outage
            if dice.random() < 0.03:
                zone, moves = dice.choice(ZONES), moves + 1
                await conn.execute("update people set zone = %s where id = %s", [zone, traveller])
                await records.follow_zones(conn)
                for each in theirs[traveller]:
                    each.zone = zone
            await ring_due(conn, now)
            sent = await fetch_rows(conn, "delete from requests returning reminder_id, sent_at")
            assert sorted(sent) == [(id, due) for id, each in expected.items() for due in each.ring(now)], now
            rung += len(sent)
        assert await fetch_value(conn, "select count(*) from procrastinate_jobs") == rung
    assert rung > 4000 and outages and moves > 5
