"""Random histories, with models that repeat all they see, checked against a plain model of the rules."""

import itertools
import os
import random
import re
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import pytest

from tests.harness import ANA, BEN, Gate
from tests.scripts import diligent
from tests.standins.model import ToolCall, prompt_of
from tests.standins.telegram import MENTION
from tests.waiting import until

SEEDS = range(int(os.environ.get("HISTORIES", 2)))
STEPS = 70
SECRETS = [f"zq{a}{b}x" for a, b in itertools.product("bcdfghjklm", repeat=2)]
HELD = """
    select 'message', m.id, p.key, text from messages m join people p on p.id = author_id
    union all select 'answer', m.id, p.key, m.text from messages m join messages q on q.id = m.answers join people p on p.id = q.author_id
    union all select case when segment_id is null then 'fact' else 'summary' end, f.id, p.key, s.value ->> 'text'
        from memories f join store s on (s.prefix, s.key) = (f.namespace, f.key) join people p on p.id = person_id
    union all select 'file', t.id, p.key, text from passages t join document_versions v on v.id = version_id
        join documents d on d.id = document_id join people p on p.id = sender_id
    union all select 'summary', -id, '', summary from segments where summary <> ''
"""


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

    @property
    def key(self):
        return self.handle.key if self.on_discord else f"telegram:{self.handle['id']}"


@dataclass
class Secret:
    owner: Account
    room: Room
    learned_open: bool
    everywhere: bool = False
    message: object = None
    in_file: bool = False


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
        self.recalled = self.spared = 0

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
        if name not in ("forget", "retry"):
            assert secrets_in(shown) <= self.readable(account, seen_by) | room.heard, (
                f"/{name} showed too much"
            )
        return reply

    async def chat(self, account, room):
        calls = len(self.bot.prompts())
        await self.say(account, room)
        await until(lambda: len(self.bot.prompts()) > calls, "the model to be asked")
        await self.bot.idle()
        self.check_prompts(account, room, calls)

    async def burst(self, account, room):
        """The last two of three messages share an answer."""
        calls, model = len(self.bot.prompts()), self.bot.model
        model.answer = gate = Gate(model.answer)
        for _ in range(3):
            await self.say(account, room)
            await gate.reached()
        await until(lambda: self.bot.value("select count(*) = 3 from requests"))
        model.answer = gate.script
        gate.open()
        await self.bot.idle()
        self.check_prompts(account, room, calls)

    async def say(self, account, room):
        mention = (
            "" if room.private else f"{self.bot.discord.bot.mention if account.on_discord else MENTION} "
        )
        text, file, secret = f"{mention}What do you know of any nickname?", None, None
        if self.random.random() < 0.6:
            secret = self.secrets[word := self.new_secret(account, room)]
            room.heard.add(word)
            secret.in_file, telling = self.random.random() < 0.25, f"A nickname of mine is {word}"
            text, file = (text, ("n.txt", telling.encode())) if secret.in_file else (mention + telling, None)
        who, where = account.handle, room.handle
        if account.on_discord:
            message = await (who.send_file(*file, text, where) if file else who.say(text, where))
        else:
            message = where.send_file(who, *file, text) if file else where.say(who, text)
        if secret:
            secret.message = message

    def check_prompts(self, account, room, calls):
        given = secrets_in("".join(self.bot.prompts()[calls:]))
        assert given <= self.readable(account, room), "a prompt broke the audience rule"
        self.recalled += len(given - room.heard)
        room.heard |= given

    async def remember(self, account, room):
        word = self.new_secret(account, room)
        reply = await self.command(account, room, "remember", f"another nickname of mine is {word}")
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
            async with self.erasing(account, words, named=None if words is own else words[0]):
                await self.command(account, room, "forget", "all" if words is own else words[0])
                await self.command(account, room, "yes")

    async def revise(self, account, room):
        """Edits a message, takes its file out, or deletes it."""
        if not (sent := [w for w, s in self.secrets.items() if s.message and w not in self.forgotten]):
            return
        secret = self.secrets[word := self.random.choice(sent)]
        account, room, message = secret.owner, secret.room, secret.message
        changes = "select sum(erasures) from chats"
        before, calls = await self.bot.value(changes), len(self.bot.prompts())
        async with self.erasing(account, [word]):
            if account.on_discord and self.random.random() < 0.5:
                await message.delete()
            elif account.on_discord:
                await message.edit(message.text.replace(word, "private"), attachments=[])
            elif secret.in_file:
                room.handle.edit(
                    message, document=self.bot.telegram.upload(b"Empty") | {"file_name": "n.txt"}
                )
            else:
                room.handle.edit(message, message["text"].replace(word, "private"))
            await until(lambda: self.bot.value(f"select ({changes}) > %s", before))
            await self.bot.idle()
        self.check_prompts(account, room, calls)  # of a corrected answer

    async def react(self, account, room):
        if sent := [
            s
            for w, s in self.secrets.items()
            if s.message and w not in self.forgotten and not s.owner.on_discord
        ]:
            secret, before = self.random.choice(sent), await self.held()
            secret.room.handle.edit(secret.message)
            await self.bot.idle()
            assert await self.held() == before, "an edit that changed nothing erased something"

    async def retry(self, account, room):
        calls = len(self.bot.prompts())
        async with self.erasing(account, []):
            await self.command(account, room, "retry")
        self.check_prompts(account, room, calls)

    async def held(self):
        return {(kind, id): (key, text) for kind, id, key, text in await self.bot.rows(HELD)}

    @asynccontextmanager
    async def erasing(self, account, words, named=None):
        """Checks that the words go, and that nothing of anyone else's does."""
        before = await self.held()
        yield
        after, own = await self.held(), {each.key for each in self.person(account)}
        self.forgotten.update(words)
        await self.check_forgotten(words)
        changed = {item: text for item, (key, text) in before.items() if after.get(item) != (key, text)}
        for (kind, id), (key, text) in before.items():
            if key in own or kind == "summary":
                continue
            self.spared += 1
            if (kind, id) not in changed:
                continue
            assert kind == "answer" and words, f"another person's {kind} was touched"
            if (kind, id) not in after:
                assert named in secrets_in(text), (
                    "an answer to another person went, and the rule does not name it"
                )
                continue
            lost = set(text.split()) - set(after[kind, id][1].split())
            erased = " ".join(said for item, said in changed.items() if item != (kind, id))
            owed = {*erased.split(), *secrets_in(erased), *words} - {"of", "the"}
            assert lost <= owed, "an answer lost filler, or a word that no erased text had"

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
        """Waits for the background work that a start sets off, which would pass for an erase's doing."""
        await self.bot.stop()
        await self.bot.conn.execute("delete from procrastinate_jobs")
        await self.bot.start()
        await until(lambda: self.bot.value("select count(*) = 0 from procrastinate_jobs"))

    async def play(self):
        odds = {
            self.chat: 30,
            self.burst: 5,
            self.remember: 14,
            self.look: 8,
            self.consolidate: 7,
            self.forget: 11,
        }
        odds |= {self.link: 4, self.change_visibility: 5, self.restart: 1.5}
        odds |= {self.revise: 8, self.react: 3, self.retry: 5}
        for step in self.random.choices(list(odds), list(odds.values()), k=STEPS):
            account = self.random.choice(self.accounts)
            await step(account, self.random.choice(account.rooms))
        await self.consolidate(None, None)
        await self.check_forgotten(self.forgotten)


def search_then_repeat(body):
    if len(prompt_of(body)) % 3 == 0 and body["messages"][-1]["role"] != "tool":
        return ToolCall("search_memory", {"query": "nickname"})
    # Wordy enough never to lose half.
    return " ".join(["Heard", *(f"of the {word}" for word in sorted(secrets_in(prompt_of(body))))])


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_prompt_breaks_the_audience_rule_and_an_erase_takes_exactly_its_own(stopped_bot, seed):
    bot = stopped_bot
    bot.model.answer, bot.model.background = search_then_repeat, diligent(*SECRETS)
    await bot.start(platforms=["telegram", "discord"], context_tokens=4096, consolidate_idle=3600)
    world = World(bot, seed)
    await world.play()
    assert world.spared and world.forgotten and (world.recalled or seed >= 2), "this history proves nothing"
