"""A Discord server with an admin and some members, around the whole bot."""

from unittest.mock import patch

from discord import Client

from tests.waiting import until


class Community:
    def __init__(self, bot):
        self.bot, self.discord = bot, bot.discord
        self.mod, self.ana, self.ben = map(self.discord.person, ["Mod", "Ana", "Ben"])
        self.mod.set_admin()
        self.general, self.random, self.staff = self.discord.general, self.discord.random, self.discord.staff

    async def heard(self):
        """Waits until the bot has dealt with every event so far. It may still owe replies."""
        dispatch, receivers = Client.dispatch, []

        def noting(receiver, event, *details):
            receivers.extend([receiver] * (event == "raw_typing"))
            dispatch(receiver, event, *details)

        with patch.object(Client, "dispatch", noting):
            marker = {"user_id": self.discord.bot.id, "timestamp": 0} | self.general.where()
            await self.discord.dispatch("TYPING_START", marker)
            receiver, *_ = await until(lambda: receivers, "the gateway to be read")
        await until(
            lambda: len(receiver._handling) == 1, "events to be handled"
        )  # one stores marks, for ever

    async def settle(self):
        await self.heard()
        await self.bot.idle()
        await self.heard()

    async def say(self, person, text, channel, **how):
        message = await person.say(text, channel, **how)
        await self.settle()
        return message

    async def post(self, person, forum, title, text):
        message = await person.post(forum, title, text)
        await self.settle()
        return message

    async def command(self, person, line, channel=None):
        """Returns the reply as it finally stands."""
        name, _, argument = line.removeprefix("/").partition(" ")
        interaction = await person.slash(name, argument or None, channel)
        await self.settle()
        return await interaction.answer()

    async def admin(self, choice, *channels):
        return [await self.command(self.mod, f"/channel {choice}", channel) for channel in channels][-1]

    async def press(self, person, message, label):
        interaction = await person.press(message, label)
        await self.settle()
        return await interaction.answer()

    async def prompt(self, person, text, channel=None):
        calls = len(self.bot.prompts())
        await person.ask(text, channel)
        await self.settle()
        assert len(self.bot.prompts()) > calls, "the model was not asked"
        return "\n".join(self.bot.prompts()[calls:])

    async def forget(self, person, text):
        await self.command(person, f"/forget {text}")
        await self.command(person, "/yes")
