"""Random histories, with models that repeat all they see, checked against a plain model of the rules."""

import itertools
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field

import pytest

from tests.harness import ANA, BEN
from tests.scripts import diligent
from tests.standins.model import ToolCall, prompt_of
from tests.waiting import until

SEEDS = range(int(os.environ.get("HISTORIES", 2)))
STEPS = 70
SECRETS = [f"zq{a}{b}x" for a, b in itertools.product("bcdfghjklm", repeat=2)]


def secrets_in(text):
    return set(re.findall(r"zq[a-z]{2}x", text))


@dataclass(eq=False)
class Room:
    handle: object
    private: bool = False
    on_server: bool = False
    open: bool = False
    heard: set = field(default_factory=set)


@dataclass(eq=False)
class Account:
    handle: object
    rooms: list
    on_discord: bool


@dataclass
class Secret:
    owner: Account
    room: Room
    learned_open: bool
    everywhere: bool = False


class World:
    def __init__(self, bot, seed):
        self.bot, self.random = bot, random.Random(seed)
        telegram, discord = bot.telegram, bot.discord
        groups = [Room(telegram.group()), Room(telegram.group())]
        self.channels = [
            Room(c, on_server=True, open=c is not discord.staff)
            for c in (discord.general, discord.random, discord.staff)
        ]
        self.accounts = [
            Account(p, [Room(telegram.private(p), private=True), *groups], False) for p in (ANA, BEN)
        ]
        for person in (discord.person("Ana"), discord.person("Cai")):
            self.accounts.append(Account(person, [Room(person.dm, private=True), *self.channels], True))
        self.linked, self.secrets, self.forgotten = defaultdict(set), {}, set()
        self.unused = iter(SECRETS)
        self.recalled = 0

    def person(self, account):
        return {account} | self.linked[account]

    def readable(self, account, room):
        def follows_its_owner(secret):
            across_server = room.on_server and secret.room.open and secret.learned_open
            return room.private or secret.everywhere or secret.room is room or across_server

        own = {
            word
            for word, s in self.secrets.items()
            if s.owner in self.person(account) and follows_its_owner(s)
        }
        return (room.heard | own) - self.forgotten

    def new_secret(self, account, room):
        word = next(self.unused)
        self.secrets[word] = Secret(account, room, room.open)
        return word

    async def command(self, account, room, name, argument=None):
        if account.on_discord:
            reply = await self.bot.slash(account.handle, name, argument, room.handle)
            shown, seen_by = reply.text, account.rooms[0] if reply.ephemeral else room
        else:
            reply = shown = await self.bot.tell(account.handle, f"/{name} {argument or ''}", room.handle)
            seen_by = room
        if name != "forget":
            assert secrets_in(shown) <= self.readable(account, seen_by) | room.heard, (
                f"/{name} showed too much"
            )
        return reply

    async def chat(self, account, room):
        text = "What do you know of any password?"
        if self.random.random() < 0.6:
            word = self.new_secret(account, room)
            room.heard.add(word)
            text = f"A password of mine is {word}"
        calls = len(self.bot.prompts())
        await (self.bot.discord_prompt if account.on_discord else self.bot.prompt)(
            account.handle, text, room.handle
        )
        given = secrets_in("".join(self.bot.prompts()[calls:]))
        assert given <= self.readable(account, room), "a prompt broke the audience rule"
        self.recalled += len(given - room.heard)
        room.heard |= given

    async def remember(self, account, room):
        word = self.new_secret(account, room)
        reply = await self.command(account, room, "remember", f"another password of mine is {word}")
        if self.random.random() < 0.3:
            self.secrets[word].everywhere = True
            if account.on_discord:
                await (await account.handle.press(reply, "Everywhere")).answer("wherever")
            else:
                await self.bot.press(account.handle, "Everywhere", room.handle)

    async def look(self, account, room):
        await self.command(account, room, self.random.choice(["memories", "why", "new"]))

    async def consolidate(self, account, room):
        calls = len(self.bot.prompts("memory"))
        await self.bot.consolidate()
        audiences = [r.heard for a in self.accounts for r in a.rooms] + [
            self.readable(a, a.rooms[0]) for a in self.accounts
        ]
        for prompt in self.bot.prompts("memory")[calls:]:
            assert any(secrets_in(prompt) <= heard for heard in audiences), (
                "a background prompt mixed audiences"
            )

    async def forget(self, account, room):
        own = [
            word
            for word, s in self.secrets.items()
            if s.owner in self.person(account) and word not in self.forgotten
        ]
        if own:
            words = own if self.random.random() < 0.15 else [self.random.choice(own)]
            await self.command(account, room, "forget", "all" if words is own else words[0])
            await self.command(account, room, "yes")
            self.forgotten.update(words)
            await self.check_forgotten(words)

    async def check_forgotten(self, words):
        for word in words:
            assert await self.bot.tables_holding(word) == [], f"{word} outlived its erase"

    async def link(self, account, room):
        first, second = self.accounts[0], self.accounts[2]
        if self.linked[first]:
            await self.command(first, first.rooms[0], "unlink")
            self.linked.clear()
            return
        code = re.search(r"/link (\S+)", await self.command(first, first.rooms[0], "link"))[1]
        await self.command(second, second.rooms[0], "link", code)
        for side in (first, second):
            await self.command(side, side.rooms[0], "yes")
        self.linked.update({first: {second}, second: {first}})

    async def change_visibility(self, account, room):
        channel = self.random.choice(self.channels)
        channel.open = not channel.open
        await channel.handle.set_open(channel.open)
        query = "select count(*) = 0 from chats where key = %s and open <> %s"
        await until(lambda: self.bot.value(query, channel.handle.key, channel.open))

    async def restart(self, account, room):
        await self.bot.restart()

    async def play(self):
        odds = {self.chat: 40, self.remember: 14, self.look: 8, self.consolidate: 7, self.forget: 11}
        odds |= {self.link: 4, self.change_visibility: 5, self.restart: 1.5}
        for step in self.random.choices(list(odds), list(odds.values()), k=STEPS):
            account = self.random.choice(self.accounts)
            await step(account, self.random.choice(account.rooms))
        await self.consolidate(None, None)
        await self.check_forgotten(self.forgotten)


def search_then_repeat(body):
    if len(prompt_of(body)) % 3 == 0 and body["messages"][-1]["role"] != "tool":
        return ToolCall("search_memory", {"query": "password"})
    return " ".join(["Heard", *sorted(secrets_in(prompt_of(body)))])


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_prompt_breaks_the_audience_rule_and_nothing_forgotten_remains(stopped_bot, seed):
    bot = stopped_bot
    bot.model.answer, bot.model.background = search_then_repeat, diligent(*SECRETS)
    await bot.start(platforms=["telegram", "discord"], context_tokens=4096)
    world = World(bot, seed)
    await world.play()
    assert world.recalled and world.forgotten, "this history proves nothing"
