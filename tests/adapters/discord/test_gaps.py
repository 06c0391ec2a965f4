"""Discord: what was said while the bot was away, and shards."""

import asyncio
import json
from datetime import timedelta

import pytest

from remembot.base.errors import SetupError
from remembot_adapters.discord import adapter, gaps
from remembot_adapters.discord.receiver import Receiver
from remembot_adapters.discord.settings import chosen_shards
from tests.probing import answers, echo
from tests.standins.discord import now
from tests.waiting import until


@pytest.fixture
def ana(discord, model):
    model.answer = echo
    return discord.person("Ana")


async def talk(bot, person, text, channel=None):
    await person.ask(text, channel)
    await (channel or person.dm).shows(f"Re {text}")
    await bot.idle()


async def away(bot):
    await bot.stop()
    await until(lambda: not bot.discord.connected)


async def test_missed_messages_are_answered_in_order_before_live_ones(discord_bot, discord, ana, monkeypatch):
    monkeypatch.setattr(gaps, "_PAGE", 2)
    await talk(discord_bot, ana, "a")
    await talk(discord_bot, ana, "a", discord.general)
    await away(discord_bot)
    await ana.say("just chatting", discord.general)
    await ana.ask("unknown", discord.random)
    for text in "bcd":
        await ana.ask(text)
        await ana.ask(text, discord.general)
    await discord_bot.start()
    await talk(discord_bot, ana, "e", discord.general)
    await ana.dm.shows("Re d")
    assert answers(discord.general) == [f"Re {text}" for text in "abcde"]
    assert answers(ana.dm) == [f"Re {text}" for text in "abcd"]
    assert discord.random.texts == []


async def test_a_session_that_cannot_be_resumed_loses_nothing(discord_bot, discord, ana, monkeypatch):
    monkeypatch.setattr(Receiver, "before_identify_hook", lambda *_, **__: asyncio.sleep(0))
    await talk(discord_bot, ana, "a", discord.general)
    discord.resumable = False
    discord.refuse("GET .*/messages", 503)
    await discord.close_gateway(4000)
    await ana.ask("b", discord.general)
    await discord.general.shows("Re b")


async def test_what_was_erased_or_turned_away_stays_so(discord_bot, discord, ana):
    await talk(discord_bot, ana, "zorblak")
    await discord_bot.slash(ana, "forget", "all")
    await ana.say("/yes")
    await until(lambda: discord_bot.value("select count(*) = 0 from messages"))
    await discord_bot.idle()
    await away(discord_bot)
    await discord_bot.start(allow="")
    await ana.say("refused")
    await ana.dm.shows(ana.key)
    await away(discord_bot)
    await discord_bot.start(allow="*")
    await talk(discord_bot, ana, "last")
    assert await discord_bot.tables_holding("zorblak") == await discord_bot.tables_holding("refused") == []

    await away(discord_bot)
    await discord_bot.conn.execute(
        "update last_heard set platform_id = '1', sent_at = now() + interval '1 second'"
    )
    await discord_bot.start()
    await talk(discord_bot, ana, "again")
    assert await discord_bot.tables_holding("zorblak") == []


async def test_imported_history_is_not_answered(discord_bot, discord, ana, shell):
    await talk(discord_bot, ana, "a", discord.general)
    await away(discord_bot)
    lines = []
    for channel in (discord.general, discord.random):
        await ana.ask("old", channel)
        await asyncio.sleep(0.005)  # Times have milliseconds.
        message = await ana.ask("imported", channel)
        line = {"chat": channel.key, "user": ana.key, "name": "Ana", "id": message.id, "text": "imported"}
        lines.append(json.dumps(line | {"time": now()}))
    await ana.ask("before", discord.random)
    (shell.folder / "history.jsonl").write_text("\n".join(lines))
    assert (await shell.run("import", "history.jsonl")).status == 0
    await ana.ask("missed", discord.general)
    await discord_bot.start()
    await talk(discord_bot, ana, "live", discord.general)
    await talk(discord_bot, ana, "live", discord.random)
    assert (answers(discord.general), answers(discord.random)) == (
        ["Re a", "Re missed", "Re live"],
        ["Re live"],
    )


@pytest.mark.parametrize(
    ("limits", "answered"), [({"_PAGE": 1, "MOST_MESSAGES": 2}, "bce"), ({"OLDEST": timedelta(0)}, "e")]
)
async def test_it_is_bounded(discord_bot, ana, monkeypatch, limits, answered):
    await talk(discord_bot, ana, "a")
    await ana.dm.replies[-1].delete()  # The bot's own messages count too.
    await away(discord_bot)
    for name, value in limits.items():
        monkeypatch.setattr(gaps, name, value)
    for text in "bcd":
        await ana.ask(text)
    await discord_bot.start()
    await talk(discord_bot, ana, "e")
    assert answers(ana.dm) == [f"Re {text}" for text in answered]


async def test_a_channel_opened_meanwhile_does_not_open_what_was_said(discord_bot, discord, ana):
    await talk(discord_bot, ana, "a", discord.staff)
    await away(discord_bot)
    await ana.ask("confidential", discord.staff)
    await discord.staff.set_open(True)
    await discord_bot.start()
    await talk(discord_bot, ana, "public", discord.staff)
    said = await discord_bot.rows("select open from messages where answers is null order by id")
    assert said == [(False,), (False,), (True,)]


async def test_each_shard_hears_its_own(stopped_bot, discord, ana, monkeypatch):
    monkeypatch.setattr(adapter, "_IDENTIFY", adapter.Limit("identify", 1, 0.1, queues=True))
    discord.shards = 2
    discord.guild_id = str(int(discord.guild_id) | 1 << 22)
    await stopped_bot.start(platforms=["discord"], discord_shards=2)
    await talk(stopped_bot, ana, "direct")
    await talk(stopped_bot, ana, "server", discord.general)


def test_shard_ids():
    assert [shard.id for shard in chosen_shards(8, " 6，0, 2-3")] == [0, 2, 3, 6]
    for wrong in ("8", "3-2", "a", "1,", "-1"):
        with pytest.raises(SetupError, match="from 0 to 7"):
            chosen_shards(8, wrong)
