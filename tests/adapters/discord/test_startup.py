import asyncio

import pytest

from remembot.base.contract import Reply, Text
from remembot.base.errors import SetupError
from remembot_adapters.discord.adapter import connect
from remembot_adapters.discord.settings import DiscordSettings
from tests.standins.discord import Discord
from tests.waiting import until


async def failure(intake, settings):
    with pytest.raises(SetupError) as caught:
        async with connect(DiscordSettings(**settings)) as adapter:
            await adapter.listen(intake)
    assert "\n" not in str(caught.value)
    assert settings["discord_token"] not in str(caught.value)
    return str(caught.value)


async def test_a_wrong_token(discord, intake):
    assert "DISCORD_BOT_TOKEN" in await failure(intake, discord.settings | {"discord_token": "not.it"})


async def test_a_missing_intent_is_found_at_login_and_at_the_gateway(discord, adapter, intake):
    discord.content_intent = False
    assert "Message Content" in await failure(intake, discord.settings)
    with pytest.raises(SetupError, match="Message Content"):
        await adapter.listen(intake)


@pytest.mark.parametrize("name", ["discord_api_url", "discord_gateway_url"])
async def test_an_unreachable_service(discord, intake, name):
    async with Discord() as stopped:
        pass
    assert name.upper() in await failure(intake, discord.settings | {name: stopped.settings[name]})


async def test_a_token_reset_ends_listening_but_not_the_sender(discord, adapter, listening, delivery):
    await discord.close_gateway(4004)
    with pytest.raises(SetupError, match="DISCORD_BOT_TOKEN"):
        await listening
    async with adapter.sender.open(delivery(discord.general)) as outlet:
        await outlet.finish(Reply("Last words"))
    assert discord.general.texts == ["Last words"]


async def test_a_dropped_connection_is_resumed(discord, ana, intake, listening):
    await discord.close_gateway(4000)
    await discord.ready()
    await ana.say("still there?")
    assert (await intake.next()).content == Text("still there?")


async def test_stopping_lets_received_messages_be_stored(ana, intake, listen):
    intake.gate.clear()
    async with listen():
        await ana.say("just in time")
        await until(lambda: intake.entered)
        asyncio.get_running_loop().call_later(0.05, intake.gate.set)
    assert len(intake.accepted) == 1


async def test_logs_hold_no_text_or_token(discord, ana, intake, delivery, caplog):
    caplog.set_level("DEBUG")
    async with connect(DiscordSettings(**discord.settings)) as adapter:
        task = asyncio.create_task(adapter.listen(intake))
        await discord.ready()
        interaction = await ana.slash("forget", "a secret")
        discord.refuse("PATCH /webhooks", 429, retry_after=0.01)
        async with adapter.sender.open(delivery(ana.dm, (await intake.next()).route)) as outlet:
            await outlet.finish(Reply("another secret"))
        task.cancel()
        await asyncio.wait([task])
    assert "rate limited" in caplog.text
    assert not [word for word in ("secret", interaction.token, discord.TOKEN) if word in caplog.text]
