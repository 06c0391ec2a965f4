"""A channel's past, over REST. A worker has no gateway, and so none of the state that discord.py's objects need."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import discord
from discord.http import Route
from discord.utils import snowflake_time

from remembot.base.contract import Chat, Incoming, Page, Person, Text
from remembot_adapters.discord.messages import key, number, paragraphs, with_names
from remembot_adapters.discord.rest import Json, Rest

_PAGE = 100
_SPOKEN = (discord.MessageType.default.value, discord.MessageType.reply.value)
_PUBLIC_THREADS = (discord.ChannelType.public_thread.value, discord.ChannelType.news_thread.value)
_WITHOUT_THREADS = (discord.ChannelType.voice.value, discord.ChannelType.stage_voice.value)


async def page(rest: Rest, chat: Chat, since: datetime, before: str | None) -> Page:
    found = await _get(rest, chat, "/messages", before=before, limit=_PAGE)
    recent = [message for message in found if snowflake_time(int(message["id"])) >= since]
    said = []
    for message in filter(_is_from_a_person, reversed(recent)):
        opens_a_post = chat.parent and key(message["id"]) == chat.key
        title = (await _get(rest, chat, ""))["name"] if opens_a_post else ""
        said.append(_incoming(chat, message, title, rest.application_id))
    return Page(said, recent[-1]["id"] if len(recent) == _PAGE else None)


async def threads(rest: Rest, room: Chat, since: datetime) -> list[str]:
    assert room.server
    active = Route("GET", "/guilds/{guild_id}/threads/active", guild_id=number(room.server))
    found = [each for each in (await rest.call(active))["threads"] if key(each["parent_id"]) == room.key]
    before, more = None, (await _get(rest, room, ""))["type"] not in _WITHOUT_THREADS
    while more:
        archived = await _get(rest, room, "/threads/archived/public", before=before, limit=_PAGE)
        recent = [each for each in archived["threads"] if datetime.fromisoformat(_archived_at(each)) >= since]
        found += recent
        if more := bool(archived["has_more"] and recent and recent == archived["threads"]):
            before = _archived_at(recent[-1])
    return list(dict.fromkeys(key(each["id"]) for each in found if each["type"] in _PUBLIC_THREADS))


def _archived_at(thread: Json) -> str:
    return str(thread["thread_metadata"]["archive_timestamp"])


async def _get(rest: Rest, chat: Chat, path: str, **query: object) -> Any:
    route = Route("GET", "/channels/{channel_id}" + path, channel_id=number(chat.key))
    if query:
        route.url += "?" + urlencode({name: value for name, value in query.items() if value})
    return await rest.call(route)


def _is_from_a_person(message: Json) -> bool:
    author = message["author"]
    return message["type"] in _SPOKEN and not (
        author.get("bot") or author.get("system") or message.get("webhook_id")
    )


def text_of(message: Json, bot_id: int) -> str:
    names = {f"@{user['id']}": _name(user) for user in message.get("mentions", [])}
    forwards = [each["message"]["content"] for each in message.get("message_snapshots", [])]
    text = paragraphs(message["content"], *forwards)
    return with_names(text, f"@!?{bot_id}", lambda kind, id: names.get(f"{kind}{id}"))


def _incoming(chat: Chat, message: Json, title: str, bot_id: int) -> Incoming:
    text, forwarded = text_of(message, bot_id), bool(message.get("message_snapshots"))
    replies = message["type"] == discord.MessageType.reply.value
    reply_to = message.get("message_reference", {}).get("message_id") if replies else None
    return Incoming(
        chat,
        Person(key(message["author"]["id"]), _name(message["author"])),
        message["id"],
        snowflake_time(int(message["id"])),
        Text(paragraphs(title, text), reply_to, forwarded, addressed=False),
    )


def _name(user: Json) -> str:
    return str(user.get("global_name") or user["username"])
