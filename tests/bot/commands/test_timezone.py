import json
from datetime import UTC, datetime

import pytest

from remembot.base.zones import zone_named
from tests.harness import ANA, BEN
from tests.standins.model import ToolCall, in_turn
from tests.standins.telegram import user

FRIDAY_NIGHT = int(datetime(2026, 3, 13, 23, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("text", "language", "zone"),
    [
        ("asia/tokyo", None, "Asia/Tokyo"),
        ("New York", None, "America/New_York"),
        ("São Paulo", None, "America/Sao_Paulo"),
        ("东京", "zh-CN", "Asia/Tokyo"),
        ("Москва", "ru", "Europe/Moscow"),
        ("India", None, "Asia/Kolkata"),
        ("UTC+9", None, "Etc/GMT-9"),
        ("gmt-3", None, "Etc/GMT+3"),
        ("+5:45", None, "Asia/Kathmandu"),
        ("UTC+19", None, None),
        ("EST", None, None),
        ("United States", None, None),
        ("../../etc/passwd", "..", None),
    ],
)
def test_how_a_zone_may_be_named(text, language, zone):
    assert zone_named(text, language) == zone


async def test_each_person_has_their_own_time_and_the_rest_the_installations(stopped_bot):
    bot = stopped_bot
    await bot.start(timezone="America/Chicago")
    assert "Asia/Tokyo" in await bot.tell(ANA, "/timezone Tokyo")
    assert "Saturday 2026-03-14 08:00" in await bot.prompt(ANA, "hello", date=FRIDAY_NIGHT)
    prompt = await bot.prompt(BEN, "Is it on 5/8?", date=FRIDAY_NIGHT)
    assert "Friday 2026-03-13 18:00" in prompt and "month/day" in prompt
    assert "Tokyo" not in await bot.tell(ANA, "/timezone", bot.telegram.group())
    await bot.forget(ANA, "all")
    assert await bot.tables_holding("Tokyo") == []


@pytest.mark.parametrize(
    ("answer", "zone"),
    [
        ({"zone": "America/Chicago"}, "America/Chicago"),
        ({"zone": "Asia/Osaka", "country": "Japan"}, "Asia/Tokyo"),
        ({"zone": "Middle/Earth", "country": "Gondor"}, None),
    ],
)
async def test_the_model_places_other_cities_and_code_checks_it(bot, answer, zone):
    bot.model.background = lambda body: json.dumps(answer)
    assert (zone or "I do not know") in await bot.tell(ANA, "/timezone Somewhere")
    assert await bot.value("select zone from people") == zone


async def test_a_zone_said_in_words_is_set_only_on_a_yes(bot):
    bot.model.answer = in_turn(ToolCall("set_time_zone", {"zone": "Europe/Oslo"}), "Right.")
    assert "Shall I set" in await bot.tell(ANA, "I am on Norwegian time")
    assert await bot.value("select zone from people") is None
    await bot.press(ANA, "Yes")
    assert await bot.value("select zone from people") == "Europe/Oslo"


async def test_old_turns_have_their_speakers_date_and_the_start_of_the_prompt_stays(bot):
    group = bot.telegram.group()
    await bot.tell(ANA, "/timezone Asia/Tokyo")
    await bot.tell(BEN, "/timezone America/Denver")
    await bot.tell(ANA, "My interview is tomorrow", group, date=FRIDAY_NIGHT)
    await bot.tell(BEN, "When is it?", group)
    await bot.tell(ANA, "Yes, when?", group)
    second, third = (body["messages"] for body in bot.model.calls[-2:])
    assert second[1]["content"].startswith("[Saturday 2026-03-14]")
    assert third[: len(second) - 1] == second[:-1]


async def test_namesakes_are_told_apart(bot):
    group = bot.telegram.group()
    await bot.tell(user(1, "Sam"), "I am vegan", group)
    await bot.tell(user(3, "Cai"), "I am hungry", group)
    await bot.tell(user(2, "sam"), "What do I eat?", group)
    prompt = bot.prompts()[-1]
    assert '"Sam" #1 wrote' in prompt and '"sam" #3 wrote' in prompt and '"Cai" wrote' in prompt
