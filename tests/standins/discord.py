"""A strict Discord, REST and gateway, with one server: `general` and `random` are open, `staff` is closed.

async with Discord() as discord:  # leaving it fails the test if the bot broke a rule
    ...  # start the bot with Settings(**discord.settings), or with discord.environment
    await discord.ready()
    ana = discord.person("Ana")
    await ana.ask("Hello", discord.general)
    await discord.general.shows("Hi")
    question = await (await ana.slash("forget", "all")).answer()
    await ana.press(question, "Yes")
    await ana.send_file("notes.txt", b"...", "Summarise this")  # or send_photo, send_voice
    await ana.slash("learn", file=("notes.txt", b"..."))
    ana.set_admin()
"""

import itertools
import json
import mimetypes
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.standins.server import Server, json_response
from tests.waiting import until

NO_PREVIEWS, EPHEMERAL, LOADING = 1 << 2, 1 << 6, 1 << 7
VIEW, HISTORY, CONNECT, CONTENT_INTENT = 1 << 10, 1 << 16, 1 << 20, 1 << 15
ADMINISTRATOR, MANAGE_SERVER, SEND, CREATE_THREADS = 1 << 3, 1 << 5, 1 << 11, 1 << 35
REQUIRE_TAG = 1 << 4
TEXT, DM, VOICE, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 11, 12, 15
LOCALES = re.compile(
    "ar|bg|cs|da|de|el|en-GB|en-US|es-419|es-ES|fi|fr|he|hi|hr|hu|id|it|ja|ko|lt|nl|no|pl|pt-BR|ro|ru|sv-SE|th|tr"
    "|uk|vi|zh-CN|zh-TW"
)
MESSAGE_FIELDS = {"content", "components", "attachments", "allowed_mentions", "flags"}
_serial = itertools.count()


def snowflake(days_ago=0):
    return str(
        (time.time_ns() // 10**6 - int(days_ago * 86_400_000) - 1420070400000) << 22
        | next(_serial) % (1 << 22)
    )


def now():
    return datetime.now(UTC).isoformat()


class Refusal(Exception):
    def __init__(self, status, code, retry_after=None, everywhere=False):
        body = {"code": code, "message": "Refused"}
        if retry_after is not None:
            body |= {"retry_after": retry_after, "global": everywhere}
        self.response = json_response(body, status, {"Via": "1.1 standin"})


class Violation(Exception):
    """A request that Discord would reject, or that breaks one of Remembot's own rules for sending."""


def require(condition, rule):
    if not condition:
        raise Violation(rule)


def check_message(body, files, extra_fields=()):
    require(set(body) <= MESSAGE_FIELDS.union(extra_fields), f"unknown fields among {sorted(body)}")
    text, rows = body.get("content") or "", body.get("components") or []
    require(len(text) <= 2000, "content is over 2000 characters")
    require(text.strip() or rows or files, "the message is empty")
    owner = re.match(r"<@(\d+)> ⏰", text)  # of a reminder
    pings = {"parse": [], "replied_user": False} | ({"users": [owner[1]]} if owner else {})
    require(body.get("allowed_mentions") == pings, "the message could ping")
    require(body.get("flags", 0) & NO_PREVIEWS, "links would be previewed")
    require(len(rows) <= 5, "over five rows")
    require(all(row["type"] == 1 and 1 <= len(row["components"]) <= 5 for row in rows), "a bad row")
    buttons = [button for row in rows for button in row["components"]]
    for button in buttons:
        require(button["type"] == 2 and button["style"] in (1, 2, 3, 4), "a bad button")
        require(1 <= len(button["label"]) <= 80 and 1 <= len(button["custom_id"]) <= 100, "a button's length")
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "a repeated custom_id")
    require(
        [a["filename"] for a in body.get("attachments", [])] == list(files), "attachments and files differ"
    )
    if any(len(content) > 10 << 20 for content in files.values()):
        raise Refusal(413, 40005)


def check_commands(commands):
    require(len({command["name"] for command in commands}) == len(commands) <= 100, "command names or count")
    for command in commands:
        require(len(command.get("options", [])) <= 25, "over 25 options")
        required = [option["required"] for option in command.get("options", [])]
        require(required == sorted(required, reverse=True), "a required option after an optional one")
        for item in (command, *command.get("options", [])):
            name, translated = item["name"], item.get("description_localizations", {})
            require(re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), f"the name {name!r}")
            require(all(map(LOCALES.fullmatch, translated)), "an unknown locale")
            texts = (item["description"], *translated.values())
            require(all(1 <= len(text) <= 100 for text in texts), "a description's length")


@dataclass(eq=False)
class Message:
    channel: "Channel" = field(repr=False)
    author: "Person" = field(repr=False)
    text: str = ""
    flags: int = 0
    extra: dict = field(default_factory=dict, repr=False)
    id: str = field(default_factory=snowflake)
    reply_to: "Message | None" = field(default=None, repr=False)
    rows: list = field(default_factory=list, repr=False)
    files: dict = field(default_factory=dict, repr=False)
    versions: list = field(default_factory=list, repr=False)
    deleted: bool = False

    @property
    def ephemeral(self):
        return bool(self.flags & EPHEMERAL)

    @property
    def visible(self):
        return not (self.deleted or self.flags & LOADING)

    @property
    def buttons(self):
        return {button["label"]: button["custom_id"] for row in self.rows for button in row["components"]}

    def payload(self):
        discord = self.channel.discord
        mentioned = [person for person in discord.people if re.search(f"<@!?{person.id}>", self.text)]
        data = {
            "id": self.id,
            "channel_id": self.channel.id,
            "author": self.author.payload(),
            "content": self.text,
            "type": 19 if self.reply_to else 0,
            "flags": self.flags,
            "timestamp": now(),
            "edited_timestamp": None,
            "mentions": [person.payload() for person in mentioned],
            "mention_roles": re.findall(r"<@&(\d+)>", self.text),
            "components": self.rows,
            "embeds": [],
            "attachments": [discord.upload(name, content, self.id) for name, content in self.files.items()],
        }
        if self.reply_to:
            data["message_reference"] = {"message_id": self.reply_to.id, "channel_id": self.channel.id}
            data["referenced_message"] = None if self.reply_to.deleted else self.reply_to.payload()
        if self.channel.type != DM:
            data |= {"guild_id": discord.guild_id, "member": self.author.membership()}
        return data | self.extra

    def write(self, body, files):
        self.text = body.get("content", self.text).strip()
        self.rows = body.get("components", self.rows)
        self.files = files if "attachments" in body else self.files
        self.flags &= ~LOADING
        self.versions.append(self.text)
        return self

    async def edit(self, text, **extra):
        self.text = text
        self.extra |= extra | {"edited_timestamp": now()}
        await self.channel.discord.dispatch("MESSAGE_UPDATE", self.payload())

    async def delete(self):
        self.deleted = True
        await self.channel.discord.dispatch("MESSAGE_DELETE", {"id": self.id} | self.channel.where())


@dataclass(eq=False)
class Channel:
    discord: "Discord" = field(repr=False)
    name: str
    type: int = TEXT
    parent: "Channel | None" = None
    overwrites: list = field(default_factory=list)
    id: str = field(default_factory=snowflake)
    typing: int = 0
    owner_id: str = "1"
    extra: dict = field(default_factory=dict)
    archived_at: str | None = None

    def __post_init__(self):
        self.key = f"discord:{self.id}"
        self.discord.channels[self.id] = self

    @property
    def replies(self):
        """The bot's messages that everyone here can see."""
        here = (
            m for m in self.discord.messages.values() if m.channel is self and m.author is self.discord.bot
        )
        return [message for message in here if message.visible and not message.ephemeral]

    @property
    def texts(self):
        return [message.text for message in self.replies]

    async def shows(self, text):
        """Waits for a message of the bot's that contains `text`, and returns the latest such."""
        return (await until(lambda: [m for m in self.replies if text in m.text], f"{text!r} in {self.name}"))[
            -1
        ]

    async def set_open(self, is_open):
        await self.set_overwrites([] if is_open else [overwrite(self.discord.guild_id, view=False)])

    async def show_only_to(self, *role_ids):
        """And to the bot."""
        seeing = [overwrite(id, view=True) for id in (*role_ids, self.discord.role_id)]
        await self.set_overwrites([overwrite(self.discord.guild_id, view=False), *seeing])

    def said_earlier(self, author, text, days_ago=1, **traits):
        """A message that is in the history, and that the bot never heard."""
        return self.discord.keep(Message(self, author, text, **{"id": snowflake(days_ago)} | traits))

    @property
    def threads(self):
        return [channel for channel in self.discord.channels.values() if channel.parent is self]

    async def set_overwrites(self, overwrites):
        self.overwrites = overwrites
        await self.discord.dispatch("CHANNEL_UPDATE", self.payload())

    async def delete(self):
        del self.discord.channels[self.id]
        await self.discord.dispatch("THREAD_DELETE" if self.parent else "CHANNEL_DELETE", self.payload())

    def history(self):
        """Oldest first. A thread started from a message opens with a pointer to that."""
        here = [m for m in self.discord.messages.values() if m.channel is self and m.visible]
        payloads = [m.payload() for m in sorted(here, key=lambda m: int(m.id)) if not m.ephemeral]
        source = self.discord.messages.get(self.id)
        if source and source.channel is not self:
            pointer = Message(self, source.author, reply_to=source, id=str(int(self.id) + 1)).payload()
            pointer["message_reference"]["channel_id"] = source.channel.id
            payloads.insert(0, pointer | {"type": 21})
        return payloads

    def where(self):
        return {"channel_id": self.id} | ({} if self.type == DM else {"guild_id": self.discord.guild_id})

    def payload(self):
        if self.type == DM:
            return {"id": self.id, "type": DM}
        data = {"id": self.id, "type": self.type, "name": self.name, "guild_id": self.discord.guild_id}
        if not self.parent:
            return data | {"position": 0, "permission_overwrites": self.overwrites} | self.extra
        state = {"archived": bool(self.archived_at), "auto_archive_duration": 60}
        state["archive_timestamp"] = self.archived_at or now()
        counts = {"message_count": 0, "member_count": 1}
        return (
            data | counts | {"parent_id": self.parent.id, "owner_id": self.owner_id, "thread_metadata": state}
        )


def overwrite(target_id, *, view, member=False):
    return {"id": target_id, "type": int(member), "allow": str(VIEW * view), "deny": str(VIEW * (not view))}


def denial(target_id, permission):
    return {"id": target_id, "type": 0, "allow": "0", "deny": str(permission)}


@dataclass(eq=False)
class Interaction:
    type: int
    channel: Channel
    original: Message | None = None
    id: str = field(default_factory=snowflake)
    token: str = field(default_factory=lambda: f"interaction-token-{snowflake()}")
    started: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    expired: bool = False
    written: list = field(default_factory=list)
    choices: list | None = None

    @property
    def replies(self):
        """What the bot has written through this interaction, ephemeral or not."""
        return [message for message in self.written if message.visible]

    @property
    def texts(self):
        return [message.text for message in self.replies]

    async def answer(self, containing=""):
        found = await until(
            lambda: [m for m in self.replies if containing in m.text], "an interaction's answer"
        )
        return found[0]


class Person:
    """Wherever `channel` is left out, the person's DM with the bot is meant."""

    def __init__(self, discord, name, locale="en-US", bot=False):
        self.discord, self.name, self.locale, self.bot = discord, name, locale, bot
        self.id, self.rights, self.roles = snowflake(), 0, []
        self.key, self.mention = f"discord:{self.id}", f"<@{self.id}>"
        self.dm = Channel(discord, f"{name}'s DM", DM)
        discord.people.append(self)

    def payload(self):
        names = {"username": self.name.lower(), "global_name": self.name, "discriminator": "0"}
        return names | {"id": self.id, "avatar": None, "bot": self.bot}

    def membership(self):
        roles = [self.discord.admin_roles[self.rights]] if self.rights else []
        return {"roles": roles + self.roles, "joined_at": now(), "flags": 0}

    def set_admin(self, admin=True, right=MANAGE_SERVER):
        self.rights = right if admin else 0

    async def say(self, text, channel=None, reply_to=None, **extra):
        message = self.discord.keep(Message(channel or self.dm, self, text, extra=extra, reply_to=reply_to))
        await self.discord.dispatch("MESSAGE_CREATE", message.payload())
        return message

    async def send_file(self, name, content, text="", channel=None, media_type=None, **extra):
        """In a server, put `discord.bot.mention` in the text to address the bot."""
        file = self.discord.upload(name, content, media_type=media_type)
        return await self.say(text, channel, attachments=[file], **extra)

    async def send_photo(self, content, text="", channel=None, **extra):
        return await self.send_file("photo.jpg", content, text, channel, **extra)

    async def send_voice(self, content=b"OggS", channel=None, **extra):
        return await self.send_file("voice-message.ogg", content, "", channel, "audio/ogg", **extra)

    async def post(self, forum, title, text):
        """Opens a forum post and returns its first message, whose `channel` is the post."""
        thread = await self.discord.add_thread(forum, title, owner=self)
        message = self.discord.keep(Message(thread, self, text, id=thread.id))
        await self.discord.dispatch("MESSAGE_CREATE", message.payload())
        return message

    async def ask(self, text, channel=None):
        """Says it with a mention of the bot, where one is needed."""
        in_server = channel and channel.type != DM
        return await self.say(f"{self.discord.bot.mention} {text}" if in_server else text, channel)

    async def reply(self, message, text):
        return await self.say(text, message.channel, reply_to=message)

    async def forward(self, text, channel=None):
        snapshot = {"type": 0, "content": text, "embeds": [], "attachments": []}
        snapshot |= {"timestamp": now(), "edited_timestamp": None}
        source = {"type": 1, "message_id": snowflake(), "channel_id": self.discord.general.id}
        return await self.say(
            "", channel, message_reference=source, message_snapshots=[{"message": snapshot}]
        )

    async def slash(self, name, argument=None, channel=None, file=None):
        """`file` is (name, content)."""
        data = self._command(name, argument)
        if file:
            [option] = [option for option in self.discord.commands[name]["options"] if option["type"] == 11]
            sent = self.discord.upload(*file)
            data["options"].append({"type": 11, "name": option["name"], "value": sent["id"]})
            data["resolved"] = {"attachments": {sent["id"]: sent}}
        return await self._interact(2, data, channel or self.dm)

    async def autocomplete(self, name, typed, channel=None):
        """Returns the choices as (label, value)."""
        assert self.discord.commands[name]["options"][0]["autocomplete"], f"/{name} has no autocomplete"
        interaction = await self._interact(4, self._command(name, typed, focused=True), channel or self.dm)
        await until(lambda: interaction.acknowledged, "choices")
        return [(choice["name"], choice["value"]) for choice in interaction.choices]

    async def press(self, message, label):
        data = {"component_type": 2, "custom_id": message.buttons[label]}
        return await self._interact(3, data, message.channel, message)

    def _command(self, name, argument, **state):
        options = self.discord.commands[name].get("options", [])
        if argument is None:
            assert not any(option["required"] for option in options), f"/{name} needs its argument"
        given = (
            [] if argument is None else [{"type": 3, "name": options[0]["name"], "value": argument, **state}]
        )
        return {"id": self.discord.commands[name]["id"], "type": 1, "name": name, "options": given}

    async def _interact(self, kind, data, channel, pressed=None):
        interaction = Interaction(kind, channel, pressed)
        self.discord.interactions[interaction.token] = interaction
        user = {"user": self.payload()}
        member = self.membership() | user | {"permissions": str(VIEW | self.rights)}
        event = {
            "id": interaction.id,
            "token": interaction.token,
            "type": kind,
            "data": data,
            "application_id": self.discord.bot.id,
            "version": 1,
            "locale": self.locale,
            "channel": channel.payload(),
            "attachment_size_limit": 10 << 20,
            **channel.where(),
            **(user if channel.type == DM else {"member": member}),
            **({"message": pressed.payload()} if pressed else {}),
        }
        await self.discord.dispatch("INTERACTION_CREATE", event)
        return interaction


class Discord(Server):
    TOKEN = "standin.discord.token"

    def __init__(self):
        self.guild_id, self.role_id = snowflake(), snowflake()
        self.key = f"discord:{self.guild_id}"
        self.admin_roles = {ADMINISTRATOR: snowflake(), MANAGE_SERVER: snowflake()}
        self.files = {}
        """Contents by URL."""
        self.people, self.channels, self.messages, self.interactions, self.commands = [], {}, {}, {}, {}
        self.bot = Person(self, "Remembot", bot=True)
        self.bot.roles, self.roles = [self.role_id], []
        self.general, self.random = Channel(self, "general"), Channel(self, "random")
        self.staff = Channel(self, "staff", overwrites=[overwrite(self.guild_id, view=False)])
        self.everyone_can_view = self.content_intent = self.has_the_bot = True
        self.interactions_endpoint = None
        self.requests, self.violations = [], []
        self.blocked_words = {}
        """What moderation refuses in a message, each with its error code."""
        self._refusals, self._nonces = [], {}
        self.shards, self.resumable = 1, True
        self._sockets, self._sequence = {}, itertools.count(1)

    async def __aexit__(self, error_type, *rest):
        await super().__aexit__(error_type, *rest)
        assert error_type or not self.violations, self.violations

    @property
    def settings(self):
        return {
            "discord_token": self.TOKEN,
            "discord_api_url": f"http://{self.address}/api/v10",
            "discord_gateway_url": f"ws://{self.address}/gateway/",
        }

    @property
    def environment(self):
        urls = {f"REMEMBOT_{name.upper()}": value for name, value in self.settings.items() if "url" in name}
        return urls | {"DISCORD_BOT_TOKEN": self.TOKEN}

    @property
    def connected(self):
        return len([socket for socket in self._sockets.values() if not socket.closed]) == self.shards

    def shard_of(self, guild_id):
        return (int(guild_id or 0) >> 22) % self.shards

    async def ready(self):
        await until(lambda: self.connected, "the bot to connect to Discord", 60)

    def person(self, name, **traits):
        return Person(self, name, **traits)

    async def add_channel(self, name, type=TEXT, overwrites=(), **extra):
        channel = Channel(self, name, type, overwrites=list(overwrites), extra=extra)
        await self.dispatch("CHANNEL_CREATE", channel.payload())
        return channel

    async def add_role(self, name, permissions=0):
        """Returns its id, to put in a person's `roles` or a channel's overwrites."""
        self.roles.append({"id": snowflake(), "name": name, "permissions": str(permissions)})
        await self.dispatch("GUILD_ROLE_CREATE", {"guild_id": self.guild_id, "role": self.roles[-1]})
        return self.roles[-1]["id"]

    async def add_thread(self, parent, name="thread", private=False, owner=None, start=None):
        """`start` is the message in `parent` that it is started from."""
        kind = PRIVATE_THREAD if private else PUBLIC_THREAD
        id, owner_id = start.id if start else snowflake(), owner.id if owner else "1"
        thread = Channel(self, name, kind, parent, id=id, owner_id=owner_id)
        await self.dispatch("THREAD_CREATE", thread.payload())
        for pointer in thread.history():
            await self.dispatch("MESSAGE_CREATE", pointer)
        return thread

    def upload(self, name, content, id=None, media_type=None):
        id = id or snowflake()
        url = f"http://{self.address}/attachments/{id}/{name.encode().hex()}?hm=signature"
        self.files[url] = content
        file = {"id": id, "filename": name, "size": len(content), "url": url, "proxy_url": url}
        media_type = media_type or mimetypes.guess_type(name)[0]
        if media_type and media_type.startswith("text/"):
            media_type += "; charset=utf-8"
        return file | ({"content_type": media_type} if media_type else {})

    async def set_everyone_can_view(self, can_view):
        self.everyone_can_view = can_view
        await self.dispatch("GUILD_ROLE_UPDATE", {"guild_id": self.guild_id, "role": self._everyone()})

    async def remove_the_bot(self):
        self.has_the_bot = False
        await self.dispatch("GUILD_DELETE", {"id": self.guild_id})

    def refuse(self, request, status, code=0, *, times=1, after=0, **rate_limit):
        """Refuses requests whose "METHOD /path" matches the pattern `request`, once `after` have passed."""
        self._refusals += [(request, None)] * after
        self._refusals += [(request, Refusal(status, code, **rate_limit)) for _ in range(times)]

    async def close_gateway(self, code):
        sockets, self._sockets = self._sockets, {}
        for socket in sockets.values():
            await socket.close(code=code)

    def keep(self, message):
        self.messages[message.id] = message
        return message

    async def dispatch(self, name, data, socket=None):
        """Like Discord, it drops what happens while the bot is away."""
        if socket is None:
            socket = self._sockets.get(self.shard_of(data.get("guild_id")))
        if socket is not None and not socket.closed:
            event = {"op": 0, "t": name, "s": next(self._sequence), "d": data}
            await socket.send_json(event)

    def routes(self):
        return [
            web.get("/gateway/", self._gateway),
            web.route("*", "/api/v10/{path:.+}", self._rest),
            web.get("/attachments/{path:.+}", self._download),
        ]

    async def _download(self, request):
        if "Authorization" in request.headers:
            self.violations.append("the token was sent to the file host")
        try:
            self._raise_planned_refusal(f"GET {request.path}")
        except Refusal as refusal:
            return refusal.response
        content = self.files.get(str(request.url))
        return web.Response(status=404) if content is None else web.Response(body=content)

    def _raise_planned_refusal(self, line):
        if planned := next((entry for entry in self._refusals if re.search(entry[0], line)), None):
            self._refusals.remove(planned)
            if planned[1]:
                raise planned[1]

    async def _gateway(self, request):
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 45000}})
        try:
            async for frame in socket:
                match frame.json():
                    case {"op": 1}:
                        await socket.send_json({"op": 11})
                    case {"op": 2 | 6, "d": {"token": token}} if token != self.TOKEN:
                        await socket.close(code=4004)
                    case {"op": 2, "d": {"intents": bits}} if (
                        bits & CONTENT_INTENT and not self.content_intent
                    ):
                        await socket.close(code=4014)
                    case {"op": 2, "d": identity}:
                        shard, count = identity.get("shard", (0, 1))
                        if count != self.shards:
                            await socket.close(code=4010)
                        else:
                            await self._welcome(socket, shard)
                            self._sockets[shard] = socket
                    case {"op": 6} if not self.resumable:
                        await socket.send_json({"op": 9, "d": False})
                    case {"op": 6, "d": {"session_id": session}}:
                        await self.dispatch("RESUMED", {}, socket)
                        self._sockets[int(session.partition("-")[0])] = socket
        finally:
            self._sockets = {shard: each for shard, each in self._sockets.items() if each is not socket}
        return socket

    def _everyone(self):
        return {
            "id": self.guild_id,
            "name": "@everyone",
            "permissions": str(VIEW * self.everyone_can_view | HISTORY | CONNECT | SEND | CREATE_THREADS),
        }

    async def _welcome(self, socket, shard):
        session = {
            "session_id": f"{shard}-{snowflake()}",
            "resume_gateway_url": self.settings["discord_gateway_url"],
        }
        guilds = [{"id": self.guild_id, "unavailable": True}] * (
            self.has_the_bot and shard == self.shard_of(self.guild_id)
        )
        await self.dispatch("READY", session | {"user": self.bot.payload(), "guilds": guilds}, socket)
        own_role = {"id": self.role_id, "name": "Remembot", "managed": True, "tags": {"bot_id": self.bot.id}}
        rooms = [channel for channel in self.channels.values() if channel.type != DM]
        admins = [{"id": id, "name": "Admin", "permissions": str(r)} for r, id in self.admin_roles.items()]
        guild = {
            "id": self.guild_id,
            "name": "Server",
            "unavailable": False,
            "roles": [self._everyone(), own_role, *admins, *self.roles],
            "channels": [room.payload() for room in rooms if not room.parent],
            "threads": [room.payload() for room in rooms if room.parent and not room.archived_at],
            "members": [self.bot.membership() | {"user": self.bot.payload()}],
        }
        if guilds:
            await self.dispatch("GUILD_CREATE", guild, socket)

    async def _rest(self, request):
        path = request.match_info["path"].split("/")
        line = f"{request.method} /{'/'.join(path)}"
        self.requests.append(line)
        body, files = await _read(request)
        try:
            by_token = path[0] in ("webhooks", "interactions")
            if not by_token and request.headers.get("Authorization") != f"Bot {self.TOKEN}":
                raise Refusal(401, 0)
            self._raise_planned_refusal(line)
            for word, code in self.blocked_words.items():
                if isinstance(body, dict) and word in body.get("content", ""):
                    raise Refusal(400, code)
            result = await self._answer(request.method, path, body or dict(request.query), files)
        except Refusal as refusal:
            return refusal.response
        except (Violation, KeyError, TypeError) as violation:
            self.violations.append(f"{line}: {violation!r}")
            return Refusal(400, 50035).response
        return web.Response(status=204) if result is None else json_response(result)

    async def _answer(self, method, path, body, files):
        match method, *path:
            case "GET", "users", "@me":
                return self.bot.payload()
            case "GET", "oauth2", "applications", "@me":
                about = {
                    "id": self.bot.id,
                    "name": "Remembot",
                    "description": "",
                    "icon": None,
                    "verify_key": "",
                }
                terms = {"bot_public": False, "bot_require_code_grant": False, "owner": self.bot.payload()}
                terms["interactions_endpoint_url"] = self.interactions_endpoint
                return about | terms | {"flags": self.content_intent << 19}
            case "PUT", "applications", self.bot.id, "commands":
                check_commands(body)
                self.commands = {command["name"]: command | {"id": snowflake()} for command in body}
                return list(self.commands.values())
            case "GET", "guilds", self.guild_id, "threads", "active":
                active = [c.payload() for c in self.channels.values() if c.parent and not c.archived_at]
                return {"threads": active, "members": []}
            case _, "channels", channel_id, *rest:
                if channel_id not in self.channels:
                    raise Refusal(404, 10003)
                return await self._in_channel(method, self.channels[channel_id], rest, body, files)
            case "POST", "interactions", interaction_id, token, "callback":
                require(self.interactions[token].id == interaction_id, "another interaction's token")
                return self._acknowledge(self.interactions[token], body)
            case _, "webhooks", self.bot.id, token, *rest:
                return await self._follow_up(method, self.interactions[token], rest, body, files)
        raise Violation("no such endpoint")

    async def _in_channel(self, method, channel, path, body, files):
        match method, *path:
            case ("GET",):
                return channel.payload()
            case "GET", "messages" if denial(self.guild_id, HISTORY) in channel.overwrites:
                return []
            case "GET", "messages" if "after" not in body:
                require(channel.type != FORUM, "a forum has no messages of its own")
                require(1 <= int(body["limit"]) <= 100, "a page's size")
                end = int(body.get("before", 1 << 63))
                return [m for m in channel.history() if int(m["id"]) < end][::-1][: int(body["limit"])]
            case "GET", "threads", "archived", "public":
                require(channel.type in (TEXT, FORUM), "this kind of channel has no threads")
                public = [c for c in channel.threads if c.archived_at and c.type == PUBLIC_THREAD]
                earlier = [c for c in public if c.archived_at < body.get("before", "9")]
                earlier.sort(key=lambda thread: thread.archived_at, reverse=True)
                shown = [thread.payload() for thread in earlier[: int(body["limit"])]]
                return {"threads": shown, "members": [], "has_more": len(earlier) > len(shown)}
            case "POST", "threads":
                require(channel.type == FORUM and 1 <= len(body["name"]) <= 100, "a post's place or title")
                check_message(body["message"], files)
                if channel.extra.get("flags", 0) & REQUIRE_TAG and not body.get("applied_tags"):
                    raise Refusal(400, 40067)
                return (
                    await self.bot.post(channel, body["name"], body["message"]["content"])
                ).channel.payload()
            case "POST", "messages", message_id, "threads":
                require(channel.type == TEXT and 1 <= len(body["name"]) <= 100, "a thread's place or name")
                if message_id in self.channels:
                    raise Refusal(400, 160004)
                start = self._message_in(channel, message_id)
                return (await self.add_thread(channel, body["name"], owner=self.bot, start=start)).payload()
            case "GET", "messages", message_id:
                return self._message_in(channel, message_id).payload()
            case "GET", "messages":
                later = [message for message in channel.history() if int(message["id"]) > int(body["after"])]
                return later[: int(body["limit"])][::-1]
            case "POST", "typing":
                channel.typing += 1
                return None
            case "POST", "messages":
                return await self._post(channel, body, files)
            case (("PATCH" | "DELETE"), "messages", message_id):
                message = self.messages.get(message_id)
                found = message and message.channel is channel and not message.ephemeral
                return await self._change(method, message if found else None, body, files)
        raise Violation("no such endpoint")

    def _message_in(self, channel, id):
        if not (message := self.messages.get(id)) or message.channel is not channel or message.deleted:
            raise Refusal(404, 10008)
        return message

    async def _post(self, channel, body, files):
        check_message(body, files, {"nonce", "enforce_nonce", "message_reference"})
        require(channel.type != FORUM, "a forum holds only posts")
        require(not body["flags"] & EPHEMERAL, "only an interaction's messages can be ephemeral")
        require(body.get("enforce_nonce") and 1 <= len(body["nonce"]) <= 25, "no enforced nonce of up to 25")
        if earlier := self._nonces.get(body["nonce"]):
            return earlier.payload()
        quoted = None
        if reference := body.get("message_reference"):
            quoted = self.messages.get(reference["message_id"])
            if not quoted or quoted.deleted:
                require(reference.get("fail_if_not_exists") is False, "a reply to a deleted message")
                quoted = None
        message = self.keep(Message(channel, self.bot, reply_to=quoted).write(body, files))
        self._nonces[body["nonce"]] = message
        await self.dispatch("MESSAGE_CREATE", message.payload())
        return message.payload()

    async def _change(self, method, message, body, files):
        if not message or message.deleted:
            raise Refusal(404, 10008)
        require(message.author is self.bot, "someone else's message")
        if method == "DELETE":
            message.deleted = True
            return None if message.ephemeral else await message.delete()
        check_message(body, files)
        message.write(body, files)
        if not message.ephemeral:
            await message.edit(message.text)
        return message.payload()

    def _acknowledge(self, interaction, body):
        require(not interaction.acknowledged, "acknowledged twice")
        require(time.monotonic() - interaction.started <= 3, "acknowledged after more than 3 s")
        data = body.get("data") or {}
        match interaction.type, body["type"]:
            case ((2 | 3), 5):
                flags = data.get("flags", 0) | LOADING
                interaction.original = self.keep(Message(interaction.channel, self.bot, flags=flags))
            case 4, 8:
                interaction.choices = choices = data["choices"]
                require(len(choices) <= 25, "over 25 choices")
                require(
                    all(1 <= len(c["name"]) <= 100 >= len(c["value"]) for c in choices), "a choice's length"
                )
            case kinds:
                require(
                    kinds == (3, 6), f"callback type {body['type']} for interaction type {interaction.type}"
                )
        interaction.acknowledged = True
        return {"interaction": {"id": interaction.id, "type": interaction.type}}

    async def _follow_up(self, method, interaction, path, body, files):
        require(interaction.acknowledged, "a follow-up before the acknowledgement")
        if interaction.expired:
            raise Refusal(401, 50027)
        original = interaction.original
        match method, *path:
            case ("POST",):
                check_message(body, files)
                # A waiting placeholder is filled, and keeps its own audience.
                waiting = original.flags & LOADING and not original.deleted
                message = original if waiting else Message(interaction.channel, self.bot, flags=body["flags"])
                result = self.keep(message).write(body, files).payload()
            case (("PATCH" | "DELETE"), "messages", message_id):
                own = {m.id: m for m in (original, *interaction.written)} | {"@original": original}
                message = own.get(message_id)
                result = await self._change(method, message, body, files)
            case _:
                raise Violation("no such endpoint")
        if message not in interaction.written:
            interaction.written.append(message)
        return result


async def _read(request):
    if request.content_type != "multipart/form-data":
        return (await request.json() if request.can_read_body else None), {}
    form = await request.post()
    files = {}
    for name, upload in form.items():
        if name.startswith("files["):
            with upload.file as file:
                files[upload.filename] = file.read()
    return json.loads(form["payload_json"]), files
