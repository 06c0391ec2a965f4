import pytest

from remembot.base.contract import Button, Command, File, Person, Press, Reply
from remembot.base.errors import Undeliverable
from tests.waiting import until

QUESTION = Reply("Sure?", [[Button("Yes", "yes:1"), Button("No", "no:1")]])


@pytest.fixture
def answer(adapter, intake, delivery, recorded):
    async def answer_next(reply):
        incoming = await intake.next()
        recorded.clear()
        async with adapter.sender.open(delivery(incoming.chat, incoming.route, incoming.id[-16:])) as outlet:
            await outlet.finish(reply)
        return incoming

    return answer_next


async def test_commands_are_registered_with_translations(discord, listening):
    forget = discord.commands["forget"]
    assert forget["description_localizations"]["zh-CN"] == "忘记"
    assert (forget["contexts"], forget["options"][0]["required"]) == ([0, 1], True)
    assert discord.commands["new"]["options"] == []


async def test_every_part_of_a_personal_reply_is_ephemeral(discord, ana, listening, answer):
    interaction = await ana.slash("forget", " my cat ", discord.general)
    incoming = await answer(Reply("word " * 900, file=File("all.json", b"{}")))
    assert (incoming.content, incoming.ephemeral) == (Command("forget", "my cat"), True)
    assert incoming.author == Person(ana.key, "Ana", "zh-CN")
    assert [message.ephemeral for message in interaction.replies] == [True] * 3
    assert interaction.replies[-1].files == {"all.json": b"{}"}
    assert discord.general.texts == []


async def test_other_commands_are_public(discord, ana, listening, answer):
    await ana.slash("new", channel=discord.general)
    assert not (await answer(Reply("Done."))).ephemeral
    assert discord.general.texts == ["Done."]


async def test_an_expired_token_lets_only_a_public_reply_into_the_channel(discord, ana, listening, answer):
    (await ana.slash("forget", "x", discord.general)).expired = True
    with pytest.raises(Undeliverable):
        await answer(Reply("Private"))
    (await ana.slash("new", channel=discord.general)).expired = True
    await answer(Reply("Public"))
    assert discord.general.texts == ["Public"]


@pytest.mark.parametrize("ephemeral", [True, False])
async def test_a_press_after_a_restart_replaces_its_message(discord, ana, listen, answer, ephemeral):
    async with listen():
        await (ana.slash("forget", "all", discord.general) if ephemeral else ana.ask("hi", discord.general))
        await answer(QUESTION)
    (question,) = [message for message in discord.messages.values() if message.buttons]
    async with listen():
        press = await ana.press(question, "Yes")
        incoming = await answer(Reply("Forgotten."))
    assert (incoming.content, incoming.ephemeral) == (Press("yes:1"), ephemeral)
    assert (press.replies, question.text, question.buttons) == ([question], "Forgotten.", {})


async def test_notices_are_for_the_author_alone(discord, ana, intake, listening, answer):
    await ana.ask("hi", discord.general)
    await answer(QUESTION)
    intake.notice = "Not for you."
    for interaction in [
        await ana.slash("forget", "x", discord.general),
        await ana.slash("new", channel=discord.general),
        await ana.press(discord.general.replies[0], "Yes"),
    ]:
        assert (await interaction.answer("Not for you.")).ephemeral
    await until(lambda: discord.general.texts == ["Sure?"])


async def test_a_command_that_discord_gave_up_on_has_no_effect(discord, ana, intake, listening):
    discord.refuse("callback", 404, 10062)
    await ana.slash("forget", "all")
    message = await ana.say("hello?")
    assert (await intake.next()).id == message.id


async def test_autocomplete_keeps_to_the_limits(ana, intake, listening):
    intake.suggestions = [("too long", "v" * 101), *((f"{n} " + "label " * 30, str(n)) for n in range(30))]
    choices = await ana.autocomplete("forget", "ca")
    assert [value for _, value in choices] == [str(n) for n in range(25)]
    assert intake.asked == (ana.dm.key, ana.key, Command("forget", "ca"))


async def test_withdrawing_removes_the_placeholder(ana, adapter, intake, listening, delivery):
    interaction = await ana.slash("new")
    async with adapter.sender.open(delivery(ana.dm, (await intake.next()).route)) as outlet:
        await outlet.withdraw()
    assert interaction.original.deleted
