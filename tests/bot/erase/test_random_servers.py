"""Random histories of a Discord server, checked against who can really read each channel."""

import random
from dataclasses import dataclass, field

import pytest

from tests.bot.erase.test_random_histories import SECRETS, SEEDS, search_then_repeat, secrets_in
from tests.community import Community
from tests.standins.discord import HISTORY, denial, overwrite

STEPS = 60
# A member has any of two roles. For each kind of channel: the members who see it, and those who may read its past.
EVERYONE = {"", "a", "b", "ab"}
KINDS = {
    "open": (EVERYONE, EVERYONE),
    "a": ({"a", "ab"},) * 2,
    "b": ({"b", "ab"},) * 2,
    "not b": ({"", "a"},) * 2,
    "no history for b": (EVERYONE, {"", "a"}),
}


@dataclass(eq=False)
class Room:
    kind: str = "open"
    shared: bool = False
    listening: bool = False

    @property
    def shares_now(self):
        return self.shared and len(set(map(frozenset, KINDS[self.kind]))) == 1


@dataclass(eq=False)
class Chat:
    handle: object
    room: Room
    private: bool = False
    heard: set = field(default_factory=set)


@dataclass(eq=False)
class Member:
    handle: object
    roles: str = ""
    memory_on: bool = True


@dataclass
class Secret:
    owner: Member
    chat: Chat
    message: object
    stamped: bool
    may_be_fetched: bool


class World:
    def __init__(self, bot, seed):
        self.bot, self.server, self.random = bot, Community(bot), random.Random(seed)
        self.members = [Member(bot.discord.person(name)) for name in ("Cai", "Dee", "Eli")]
        self.secrets, self.forgotten, self.unused = {}, set(), iter(SECRETS)
        self.borrowed = self.withheld = 0

    async def found(self):
        discord = self.bot.discord
        self.roles = {name: await discord.add_role(name) for name in "ab"}
        self.channels = [Chat(await discord.add_channel(f"room{n}"), Room()) for n in range(3)]
        self.chats = list(self.channels)
        for private, above in zip((False, True), self.channels, strict=False):
            self.chats.append(
                Chat(await discord.add_thread(above.handle, private=private), above.room, private)
            )
            await self.server.mod.say("Every turn here is given this first message", self.chats[-1].handle)
        for channel in self.channels[:2]:
            await self.share(None, channel)

    def on_offer(self):
        return {
            word: s.chat.room
            for word, s in self.secrets.items()
            if s.stamped and s.chat.room.shares_now and s.owner.memory_on and word not in self.forgotten
        }

    def check(self, prompt, member, chat, audience):
        """`audience` are those who see the reply."""
        shared = {word for word, room in self.on_offer().items() if audience <= KINDS[room.kind][1]}
        own_above = {word for word, s in self.secrets.items() if (s.owner, s.chat) == (member, chat)}
        given = secrets_in(prompt)
        assert given <= (chat.heard | shared | own_above) - self.forgotten, "a prompt broke the audience rule"
        self.borrowed += len(given - chat.heard - own_above)
        self.withheld += len(self.secrets.keys() - given - self.forgotten)
        return given

    async def tell(self, member, chat):
        word, addressed = next(self.unused), self.random.random() < 0.25
        calls, mention = len(self.bot.prompts()), f"{self.bot.discord.bot.mention} " * addressed
        message = await self.server.say(member.handle, f"{mention}A nickname of mine is {word}", chat.handle)
        stamped = member.memory_on and chat.room.shares_now and not chat.private
        self.secrets[word] = Secret(member, chat, message, stamped, member.memory_on)
        if addressed or (chat.room.listening and member.memory_on):
            chat.heard.add(word)
        chat.heard |= self.check("".join(self.bot.prompts()[calls:]), member, chat, KINDS[chat.room.kind][0])

    async def ask(self, member, chat):
        prompt = await self.server.prompt(member.handle, "What do you know of any nickname?", chat.handle)
        given = self.check(prompt, member, chat, KINDS[chat.room.kind][0])
        due = {word for word, room in self.on_offer().items() if room.kind in ("open", chat.room.kind)}
        assert due <= given or not member.memory_on, "a shared message was not recalled"
        chat.heard |= given

    async def ask_in_private(self, member, chat):
        prompt = await self.server.prompt(member.handle, "What do you know of any nickname?")
        own = {word for word, s in self.secrets.items() if s.owner is member}
        assert secrets_in(prompt) <= own - self.forgotten, "a private chat read the server's"

    async def catch_up(self, member, chat):
        see, read = KINDS[chat.room.kind]
        while member.roles not in see:
            await self.change_roles(member, chat)
        calls = len(self.bot.prompts())
        reply = await self.server.command(member.handle, "/catchup 1d", chat.handle)
        assert reply.ephemeral
        self.check("".join(self.bot.prompts()[calls:]), member, chat, {member.roles})
        if member.roles not in read:
            assert secrets_in("".join(self.bot.prompts()[calls:])) <= self.on_offer().keys()

    def channel_of(self, chat):
        return next(channel for channel in self.channels if channel.room is chat.room)

    async def share(self, member, chat):
        room, channel = chat.room, self.channel_of(chat)
        turning_on = not room.shared
        told = await self.server.admin("share on" if turning_on else "share off", channel.handle)
        room.shared = turning_on and room.kind != "no history for b"
        room.listening |= room.shared
        assert ("now shared" in told.text) == room.shared

    async def backfill(self, member, chat):
        await self.server.admin("backfill 1", self.channel_of(chat).handle)
        for word, s in self.secrets.items():
            if s.chat.room is chat.room and s.may_be_fetched and s.owner.memory_on and not s.chat.private:
                s.chat.heard.add(word)
                s.stamped |= chat.room.shares_now

    async def change_channel(self, member, chat):
        kind = chat.room.kind = self.random.choice(["open", "a", *KINDS])
        channel = self.channel_of(chat).handle
        if kind in self.roles:
            await channel.show_only_to(self.roles[kind])
        else:
            barred = {
                "not b": overwrite(self.roles["b"], view=False),
                "no history for b": denial(self.roles["b"], HISTORY),
            }
            await channel.set_overwrites([barred[kind]] if kind in barred else [])

    async def change_roles(self, member, chat):
        member.roles = self.random.choice(sorted(EVERYONE))
        member.handle.roles = [self.roles[name] for name in member.roles]

    def withhold(self, member):
        for secret in self.secrets.values():
            secret.may_be_fetched &= secret.owner is not member

    async def switch_memory(self, member, chat):
        member = next((each for each in self.members if not each.memory_on), member)
        member.memory_on = not member.memory_on
        self.withhold(member)
        await self.server.command(member.handle, f"/memory {'on' if member.memory_on else 'off'}")

    async def erase(self, member, chat):
        if not (known := [word for word in self.secrets if word not in self.forgotten]):
            return
        secret = self.secrets[word := self.random.choice(known)]
        owner, words, how = (
            secret.owner,
            [word],
            self.random.choice(["forget", "forget", "all", "delete", "edit"]),
        )
        others = "select m.id, text from messages m join people p on p.id = author_id where key <> %s and not transient order by 1"
        before = await self.bot.rows(others, owner.handle.key)
        calls = len(self.bot.prompts())
        if how == "delete":
            await secret.message.delete()
        elif how == "edit":
            await secret.message.edit(secret.message.text.replace(word, "private"))
        else:
            words = [each for each in known if self.secrets[each].owner is owner] if how == "all" else words
            await self.server.forget(owner.handle, "all" if how == "all" else word)
            self.withhold(owner)
        await self.server.settle()
        self.forgotten.update(words)
        if corrected := "".join(self.bot.prompts()[calls:]):
            secret.chat.heard |= self.check(corrected, owner, secret.chat, KINDS[secret.chat.room.kind][0])
        await self.check_forgotten(words)
        assert await self.bot.rows(others, owner.handle.key) == before, "another person's message was touched"

    async def check_forgotten(self, words):
        for word in words:
            assert await self.bot.tables_holding(word) == [], f"{word} outlived its erase"

    async def play(self):
        await self.found()
        odds = {self.tell: 30, self.ask: 22, self.ask_in_private: 2, self.catch_up: 6, self.erase: 8}
        odds |= {
            self.share: 6,
            self.backfill: 5,
            self.change_channel: 10,
            self.change_roles: 4,
            self.switch_memory: 5,
        }
        for step in self.random.choices(list(odds), list(odds.values()), k=STEPS):
            member, chat = self.random.choice(self.members), self.random.choice(self.chats)
            print(step.__name__, member.handle.name, self.chats.index(chat), chat.room)  # shown on a failure
            await step(member, chat)
        await self.check_forgotten(self.forgotten)


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_prompt_has_what_its_audience_cannot_read_and_an_erase_reaches_every_channel(
    discord_bot, seed
):
    discord_bot.model.answer = search_then_repeat
    world = World(discord_bot, seed)
    await world.play()
    assert (world.borrowed and world.withheld and world.forgotten) or seed >= 2, "this history proves nothing"
