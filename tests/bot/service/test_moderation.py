"""A reply that Discord refuses for what it says."""

import pytest

from remembot.base.wording import Words
from tests.waiting import until

LATE = "\n\n".join(["a" * 1500, "b" * 1500, "c" * 1500 + " zorblak"])


@pytest.mark.parametrize(
    ("answer", "code", "notice", "cause"),
    [
        ("It is zorblak.", 200000, "discord.automod", "AutoMod"),
        (LATE, 200000, "discord.automod", "AutoMod"),
        ("See https://zorblak.test", 240000, "discord.harmful_link", "harmful links"),
    ],
    ids=["short", "in its last part", "a link"],
)
async def test_a_notice_takes_its_place_and_the_chat_goes_on(
    discord_bot, discord, caplog, answer, code, notice, cause
):
    ana, general = discord.person("Ana"), discord.general
    discord.blocked_words["zorblak"] = code
    discord_bot.model.answer = lambda body: answer
    await discord_bot.discord_prompt(ana, "What is it?", general)
    assert general.texts == [Words("en")(notice)]
    (warning,) = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert cause in warning and general.key in warning and "zorblak" not in caplog.text
    assert cause in await discord_bot.value("select cause from failed_turns")
    discord_bot.model.answer = lambda body: "Fine."
    await discord_bot.discord_prompt(ana, "In other words?", general)
    assert general.texts[-1] == "Fine."


async def test_a_slash_command_gets_the_notice_in_its_authors_language(discord_bot, discord):
    discord.blocked_words["zorblak"] = 200000
    discord_bot.model.answer = lambda body: LATE
    asked = await discord.person("Ana", locale="zh-CN").slash("ask", "What is it?", discord.general)
    await until(lambda: asked.texts == [Words("zh")("discord.automod")])


async def test_half_a_reply_does_not_stay_if_the_notice_is_refused_too(discord_bot, discord):
    discord.blocked_words |= {"zorblak": 200000, "AutoMod": 200000}
    discord_bot.model.answer = lambda body: LATE
    await discord_bot.discord_prompt(discord.person("Ana"), "What is it?", discord.general)
    assert discord.general.texts == []
