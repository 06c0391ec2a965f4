"""A strict Bot API on loopback. Leaving `async with Telegram()` fails if any request broke a rule.

ana = user(1, "Ana")
chat = telegram.private(ana)  # or telegram.group(), or telegram.group().topic()
chat.say(ana, "hello")
answer = await chat.next_answer()
chat.press(ana, "Yes")
chat.send_file(ana, "notes.txt", b"...", caption="/learn")  # or send_photo, send_voice
group.set_admin(ana)
"""

import asyncio
import contextlib
import itertools
import json
import mimetypes
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import ClientSession, web

from tests.standins import telegram_rules as rules
from tests.standins.server import Server, json_response
from tests.standins.telegram_rules import Violation, require, units
from tests.waiting import until

TOKEN = "4242:loopback-only_0123456789abcdefghijk"
BOT = {"id": 4242, "is_bot": True, "first_name": "Remembot", "username": "remembot_test_bot"}
MENTION = f"@{BOT['username']}"

_WRITES = ("sendMessage", "editMessageText", "sendDocument")


def user(id, name, language="en", is_bot=False):
    return {"id": id, "is_bot": is_bot, "first_name": name, "language_code": language}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.description, self.parameters = status, description, parameters


@dataclass
class Post:
    """One of the bot's messages, as it stands now."""

    id: int
    topic: int | None
    reply_to: int | None
    text: str = ""
    entities: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    """Callback data by label."""
    file: tuple[str, bytes] | None = None
    earlier_texts: list = field(default_factory=list)

    def marked(self, kind):
        return [rules.covered(self.text, entity) for entity in self.entities if entity["type"] == kind]


class Chat:
    """A private chat, group or topic, as its people use it. Their messages are the Bot API's dicts."""

    def __init__(self, telegram, info, thread=None):
        self._telegram, self.info, self.thread = telegram, info, thread
        self.id = info["id"]
        self.key = f"telegram:{self.id}" + (f":{thread}" if thread else "")
        self.drafts, self.typing = [], 0
        self._read = {}
        telegram._chats[self.id, thread] = self

    @property
    def posts(self):
        return [post for post in self._telegram._posts[self.id].values() if post.topic == self.thread]

    @property
    def texts(self):
        return [post.text for post in self.posts]

    async def next_answer(self, containing=""):
        """The first post that is new or reworded since this last returned it."""

        def unread():
            return [p for p in self.posts if self._read.get(p.id) != p.text and containing in p.text]

        post = (await until(unread, f"an answer containing {containing!r} in {self.key}"))[0]
        self._read[post.id] = post.text
        return post

    async def ask(self, sender, text, **fields):
        self._read = {post.id: post.text for post in self.posts}
        self.say(sender, text, **fields)
        return await self.next_answer()

    def say(self, sender, text=None, reply_to=None, **fields):
        """`reply_to` is a message or a post. Other fields go into the message as they are."""
        message = self._message(self._new_id(), sender) | _words("text", text)
        message |= _words("caption", fields.pop("caption", None))
        if reply_to:
            message["reply_to_message"] = self._as_message(reply_to)
            if self.info["type"] == "supergroup":
                message.setdefault("message_thread_id", message["reply_to_message"]["message_id"])
        elif self.thread:
            opening = {"forum_topic_created": {"name": "Topic", "icon_color": 0}}
            message["reply_to_message"] = self._message(self.thread, BOT) | opening
        self._telegram.push(message=message | fields)
        return message | fields

    def send_file(self, sender, name, content, caption=None, media_type=None, **fields):
        """`fields` are as for `say`. Messages with the same `media_group_id` are an album."""
        about = {"file_name": name, "mime_type": media_type or mimetypes.guess_type(name)[0]}
        document = self._telegram.upload(content) | {key: value for key, value in about.items() if value}
        return self.say(sender, caption=caption, document=document, **fields)

    def send_photo(self, sender, content, caption=None, **fields):
        """`content` is the 1280-pixel size."""
        sizes = {90: b"thumbnail", 1280: content, 2560: b"needlessly large"}
        photo = [
            self._telegram.upload(data) | {"width": side, "height": side} for side, data in sizes.items()
        ]
        return self.say(sender, caption=caption, photo=photo, **fields)

    def send_voice(self, sender, content=b"OggS", caption=None, seconds=1, **fields):
        voice = self._telegram.upload(content) | {"duration": seconds, "mime_type": "audio/ogg"}
        return self.say(sender, caption=caption, voice=voice, **fields)

    def set_admin(self, person, admin=True):
        """For the whole group, topics included."""
        self._telegram._statuses[self.id, person["id"]] = "administrator" if admin else "member"

    def set_bot_status(self, sender, status):
        """As in "left", "kicked" or "member"."""
        was = {"user": BOT, "status": "left" if status == "member" else "member"}
        now = {"user": BOT, "status": status} | ({"until_date": 0} if status == "kicked" else {})
        change = {"chat": self.info, "from": sender, "date": int(time.time())}
        self._telegram.push(my_chat_member=change | {"old_chat_member": was, "new_chat_member": now})

    def stop_draft(self):
        drafts = [d for d in self._telegram.called("sendMessageDraft") if d["chat_id"] == self.id]
        assert drafts[-1].get("can_stop"), "the draft has no stop button"
        self._telegram.push(
            stopped_message_generation={"chat": self.info, "draft_id": drafts[-1]["draft_id"]}
        )

    def edit(self, message, text=None, **fields):
        """`text` is the caption, if it is a file. With nothing to change, this is how a first reaction comes."""
        words = _words("text" if "text" in message else "caption", text)
        edited = message | {"edit_date": int(time.time())} | words | fields
        self._telegram.push(edited_message=edited)
        return edited

    def press(self, sender, label, post=None):
        """Presses the newest button with this label. Returns the key of its answer in `Telegram.toasts`."""
        offering = [p for p in ([post] if post else self.posts) if label in p.buttons]
        assert offering, f"no button {label!r} in {self.key}: {[list(p.buttons) for p in self.posts]}"
        id = str(next(self._telegram._serial))
        self._telegram._presses.add(id)
        query = {"id": id, "from": sender, "chat_instance": str(self.id), "data": offering[-1].buttons[label]}
        self._telegram.push(callback_query=query | {"message": self._as_message(offering[-1])})
        return id

    def delete(self, post):
        del self._telegram._posts[self.id][post.id]

    def topic(self):
        return Chat(self._telegram, self.info | {"is_forum": True}, self._new_id())

    def upgrade(self, sender):
        """Turns a basic group into a supergroup, which it returns."""
        new = self._telegram.group()
        self._telegram._upgraded[self.id] = new.id
        self.say(sender, migrate_to_chat_id=new.id)
        new.say(sender, migrate_from_chat_id=self.id)
        return new

    def _new_id(self):
        return next(self._telegram._message_ids[self.id])

    def _message(self, id, sender):
        topic = {"message_thread_id": self.thread, "is_topic_message": True} if self.thread else {}
        return {"message_id": id, "date": int(time.time()), "chat": self.info, "from": sender} | topic

    def _as_message(self, source):
        if isinstance(source, Post):
            return self._message(source.id, BOT) | {"text": source.text}
        return {name: value for name, value in source.items() if name != "reply_to_message"}


def _words(name, text):
    if text is None:
        return {}
    entities = [
        {
            "type": "mention" if found[0][0] == "@" else "bot_command",
            "offset": units(text[: found.start()]),
            "length": len(found[0]),
        }
        for found in re.finditer(r"(?<![\w/])(/\w+(@\w+)?|@\w+)", text, re.ASCII)
    ]
    return {name: text, "entities" if name == "text" else "caption_entities": entities}


class Telegram(Server):
    def __init__(self):
        self.violations = []
        self.calls = []
        """(method, parameters) of every request but getMe and getUpdates, refused ones too."""
        self.unconfirmed = []
        self.commands = {}
        """{language: {name: description}}, with the default under ""."""
        self.toasts = {}
        self.files = {}
        """Contents by file id."""
        self._statuses = {}
        self.webhook = False
        self.token = TOKEN
        self.privacy_mode = False
        self.next_update_id = 1000
        self._chats, self._upgraded, self._presses = {}, {}, set()
        self._posts = defaultdict(dict)
        self._message_ids = defaultdict(lambda: itertools.count(1))
        self._serial = itertools.count(1)
        self._refusals, self._gates = [], {}
        self._arrived = asyncio.Event()

    def routes(self):
        return [
            web.post("/bot{token}/{method}", self._serve),
            web.get("/file/bot{token}/files/{id}", self._download),
        ]

    async def __aexit__(self, *error):
        await super().__aexit__(*error)
        assert not self.violations, self.violations

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def environment(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "REMEMBOT_TELEGRAM_API_URL": self.url}

    def private(self, person):
        info = {"id": person["id"], "type": "private", "first_name": person["first_name"]}
        return self._chats.get((person["id"], None)) or Chat(self, info)

    def group(self, basic=False):
        id = -next(self._serial) - (5000 if basic else 10**12)
        return Chat(self, {"id": id, "type": "group" if basic else "supergroup", "title": "Friends"})

    def push(self, **update):
        self.unconfirmed.append({"update_id": self.next_update_id} | update)
        self.next_update_id += 1
        self._arrived.set()

    def upload(self, content):
        id = f"file-{next(self._serial)}"
        self.files[id] = content
        return {"file_id": id, "file_unique_id": f"unique-{id}", "file_size": len(content)}

    async def all_confirmed(self):
        await until(lambda: not self.unconfirmed, "the bot to confirm its updates")

    async def deliver(self, *addresses):
        """Posts the waiting updates to the webhook, at each of these servers in turn, until one is refused."""
        headers = {"X-Telegram-Bot-Api-Secret-Token": self.called("setWebhook")[-1]["secret_token"]}
        async with ClientSession(headers=headers) as session:
            for update, address in zip(list(self.unconfirmed), itertools.cycle(addresses)):
                async with session.post(f"{address}/telegram", json=update) as response:
                    if not response.ok:
                        return response.status
                self.unconfirmed.remove(update)
        return 200

    def refuse(self, status, description, methods=_WRITES, times=1, after=0, **parameters):
        """Refuses the next sends and edits, or the `methods` named, once `after` have gone through."""
        self._refusals += [(methods, None)] * after
        self._refusals += [(methods, Refusal(status, description, **parameters))] * times

    @contextlib.contextmanager
    def stalling(self, method):
        """Calls of this method wait until the block is left."""
        self._gates[method] = asyncio.Event()
        try:
            yield
        finally:
            self._gates.pop(method).set()

    def called(self, method):
        return [given for name, given in self.calls if name == method]

    async def _serve(self, request):
        method = request.match_info["method"]
        given = await _parameters(request)
        try:
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            if method not in ("getMe", "getUpdates"):
                self.calls.append((method, given))
            rules.check_parameters(method, given)
            if gate := self._gates.get(method):
                await gate.wait()
            self._raise_planned_refusal(method)
            result = await self._poll(given) if method == "getUpdates" else self._answer(method, given)
        except Refusal as refusal:
            body = {"ok": False, "error_code": refusal.status, "description": refusal.description}
            return json_response(body | {"parameters": refusal.parameters}, refusal.status)
        except (Violation, KeyError, TypeError) as violation:
            self.violations.append(f"{method}: {violation!r}")
            return json_response(
                {"ok": False, "error_code": 400, "description": f"Bad Request: {violation}"}, 400
            )
        return json_response({"ok": True, "result": result})

    async def _download(self, request):
        """`refuse` knows this as the method "download"."""
        try:
            self._raise_planned_refusal("download")
        except Refusal as refusal:
            return web.Response(status=refusal.status, text=request.path, headers=refusal.parameters)
        content = self.files.get(request.match_info["id"])
        found = content is not None and request.match_info["token"] == self.token
        return web.Response(body=content) if found else web.Response(status=404)

    def _raise_planned_refusal(self, method):
        for index, (methods, refusal) in enumerate(self._refusals):
            if method in methods:
                del self._refusals[index]
                if refusal:
                    raise refusal
                return

    async def _poll(self, given):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        kinds = set(given.get("allowed_updates", ()))
        require(kinds, "without allowed_updates, an earlier program's choice stays")
        self.unconfirmed = [u for u in self.unconfirmed if u["update_id"] >= given.get("offset", 0)]
        if not self.unconfirmed:
            self._arrived.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), given.get("timeout", 0))
        self.unconfirmed = [u for u in self.unconfirmed if u.keys() & kinds]
        return self.unconfirmed[: given.get("limit", 100)]

    def _answer(self, method, given):
        match method:
            case "getMe":
                return BOT | {"can_read_all_group_messages": not self.privacy_mode}
            case "getFile":
                if (id := given["file_id"]) not in self.files:
                    raise Refusal(400, "Bad Request: invalid file_id")
                if len(self.files[id]) > 20 << 20:
                    raise Refusal(400, "Bad Request: file is too big")
                return {"file_id": id, "file_unique_id": f"unique-{id}", "file_path": f"files/{id}"}
            case "getChatMember":
                require(given["chat_id"] < 0 < given["user_id"], "a member is a user in a group")
                status = self._statuses.get((given["chat_id"], given["user_id"]), "member")
                return {"status": status, "user": user(given["user_id"], "Someone")}
            case "setWebhook":
                require(re.fullmatch(r"[-\w]{1,256}", given["secret_token"], re.ASCII), "a bad secret token")
                if not given["url"].startswith("https://"):
                    raise Refusal(400, "Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
                self.webhook = given["url"]
            case "getWebhookInfo":
                waiting = {"pending_update_count": len(self.unconfirmed), "has_custom_certificate": False}
                return waiting | {"url": self.webhook or ""}
            case "deleteWebhook":
                require(not given.get("drop_pending_updates"), "pending updates would be lost")
                self.webhook = False
            case "setMyCommands":
                language = given.get("language_code", "")
                rules.check_commands(given["commands"], language)
                self.commands[language] = {c["command"]: c["description"] for c in given["commands"]}
            case "answerCallbackQuery":
                require(given["callback_query_id"] in self._presses, "query ID is invalid")
                require(len(given.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
                self.toasts[given["callback_query_id"]] = given.get("text")
            case "sendChatAction":
                require(given["action"] in ("typing", "upload_document"), "wrong parameter action")
                self._chat(given).typing += 1
            case "sendMessageDraft":
                require(given["chat_id"] > 0 and given["draft_id"], "a draft needs a private chat and an id")
                if given.get("text"):
                    rules.check_text(given["text"], given.get("entities", []))
                self._chat(given).drafts.append(given.get("text", ""))
            case "deleteMessage":
                del self._posts[given["chat_id"]][self._post(given, "delete").id]
            case "editMessageText":
                return self._edit(given)
            case _:
                return self._send(given)
        return True

    def _chat(self, given):
        if new_id := self._upgraded.get(given["chat_id"]):
            raise Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=new_id)
        chat = self._chats.get((given["chat_id"], given.get("message_thread_id")))
        require(chat, "chat not found, or message thread not found")
        return chat

    def _post(self, given, verb):
        self._chat(given)
        if post := self._posts[given["chat_id"]].get(given["message_id"]):
            return post
        raise Refusal(400, f"Bad Request: message to {verb} not found")

    def _send(self, given):
        chat, quote = self._chat(given), given.get("reply_parameters")
        require(not quote or quote.get("allow_sending_without_reply"), "the target may have been deleted")
        post = Post(chat._new_id(), chat.thread, quote and quote["message_id"], file=given.get("document"))
        require(not post.file or post.file[1], "file must be non-empty")
        post.text, post.entities, post.buttons = _shown(given)
        self._posts[chat.id][post.id] = post
        return chat._as_message(post)

    def _edit(self, given):
        post, shown = self._post(given, "edit"), _shown(given)
        if post.file:
            raise Refusal(400, "Bad Request: there is no text in the message to edit")
        if shown == (post.text, post.entities, post.buttons):
            raise Refusal(400, "Bad Request: message is not modified")
        post.earlier_texts.append(post.text)
        post.text, post.entities, post.buttons = shown
        return self._chats[given["chat_id"], post.topic]._as_message(post)


def _shown(given):
    text = given.get("text", given.get("caption", ""))
    entities = given.get("entities", given.get("caption_entities", []))
    if "text" in given:
        rules.check_text(text, entities)
        require(given.get("link_preview_options", {}).get("is_disabled"), "link previews are on")
    elif text:
        rules.check_text(text, entities, limit=1024)
    markup = given.get("reply_markup", {"inline_keyboard": []})
    rules.check_keyboard(markup)
    return text, entities, {b["text"]: b["callback_data"] for row in markup["inline_keyboard"] for b in row}


async def _parameters(request):
    if request.content_type == "application/json":
        return await request.json()
    given = {}
    for name, value in (await request.post()).items():
        if isinstance(value, web.FileField):
            with value.file:
                given[name] = (value.filename, value.file.read())
        else:
            given[name] = value if name in ("text", "caption") else json.loads(value)
    return given
