"""Finds a command, checks who may use it, and runs it exactly once."""

from collections.abc import Sequence
from dataclasses import replace

from remembot.base.contract import Command, CommandInfo, Outlet, Reply, Sender
from remembot.base.text import as_number
from remembot.base.wording import catalogues
from remembot.commands import (
    allow,
    catchup,
    channel,
    confirmations,
    conversation,
    docs,
    export,
    forget,
    gaps,
    language,
    learn,
    link,
    memories,
    memory,
    offer,
    outside,
    privacy,
    remember,
    remind,
    reminders,
    timezone,
    usage,
    why,
)
from remembot.commands.definition import Call, Definition, Errand, Instant, Services, Slow, Who
from remembot.db.pool import Connection, Pool, patiently
from remembot.jobs.requests import Request, complete, store_reply
from remembot.people.asker import Asker, load_asker

# In the order of /help.
_MODULES = (remember, offer, memories, forget, remind, reminders, conversation, catchup, learn, docs, gaps, why, export, memory, timezone, language, privacy, link, usage, channel, allow, outside)  # fmt: skip


class Commands:
    def __init__(self, pool: Pool, services: Services, *more: Definition) -> None:
        """`more` are those whose work belongs to a higher layer."""
        self._pool = pool
        self._access = services.access
        self.services = services
        definitions = [d for module in _MODULES for d in module.DEFINITIONS]
        own = [
            Definition("help", self._help),
            Definition("yes", self._yes, Who.ANYONE_KNOWN),
            Definition("no", self._no, Who.ANYONE_KNOWN),
        ]
        self._definitions = {definition.name: definition for definition in (*definitions, *more, *own)}

    def listed(self) -> list[CommandInfo]:
        return [
            CommandInfo(
                d.name,
                _descriptions(d.name),
                d.argument,
                d.argument_required,
                d.personal,
                bool(d.suggest),
                d.takes_file,
                d.reads_the_server,
            )
            for d in self._definitions.values()
            if d.listed
        ]

    def is_a_right(self, name: str) -> bool:
        return name in self._definitions and self._definitions[name].who is Who.ANYONE_KNOWN

    async def suggest(self, conn: Connection, asker: Asker, command: Command) -> Sequence[tuple[str, str]]:
        definition = self._definitions.get(command.name)
        return (
            await definition.suggest(self.services, conn, asker, command.argument)
            if definition and definition.suggest
            else []
        )

    def takes_reply(self, name: str) -> bool:
        return name in self._definitions and self._definitions[name].takes_reply

    def instant(self, name: str) -> Instant | None:
        run = self._definitions.get(name, _UNKNOWN).run
        return run if isinstance(run, Instant) else None

    def is_slow(self, name: str) -> bool:
        return name in self._definitions and isinstance(self._definitions[name].run, Slow)

    async def run(self, request: Request, command: Command, sender: Sender, outlet: Outlet) -> Reply | None:
        """Returns the stored reply, or None if the request has become a turn or needs none."""
        definition = self._definitions.get(command.name, _UNKNOWN)
        async with self._pool.connection() as conn, conn.transaction():
            call = await self._begin(conn, request, command)
            if refusal := await self._refusal(definition, call):
                return await _stored(conn, request, refusal)
            assert not isinstance(definition.run, Instant)
            result = definition.run if isinstance(definition.run, Slow) else await definition.run(call)
            if not isinstance(result, Slow):
                return await _stored(conn, request, result) if result else None
        errand = Errand(
            self.services,
            call.asker,
            command.argument,
            request.id,
            request.attachments,
            sender,
            outlet.update,
            request.sent_at,
            request.ephemeral,
            request.author_name,
            request.readable,
        )
        outcome = await result.run(errand)

        async def finish(conn: Connection) -> Reply | None:
            async with conn.transaction():
                if (last := await outcome(conn) if callable(outcome) else outcome) is not None:
                    return await _stored(conn, request, last)
                await complete(conn, request.id, ())
                return None

        return await patiently(self._pool, finish)

    async def _begin(self, conn: Connection, request: Request, command: Command) -> Call:
        # Holds off an erase of this person's data, so what the command reads is still there when it commits.
        await conn.execute(
            "select from people where id = any(%s) order by id for no key update", [request.asker.accounts]
        )
        asker = await load_asker(conn, request.asker.person_id, request.asker.chat_id)
        asker = replace(asker, open=asker.open and request.asker.open)
        manages = asker.private or request.admin or await self._access.is_owner(conn, asker.person_key)
        return Call(
            self.services,
            conn,
            asker,
            command.argument,
            request.id,
            request.platform_id,
            request.sent_at,
            request.ephemeral,
            manages,
        )

    async def _refusal(self, definition: Definition, call: Call) -> str | None:
        if definition.needs_identity and call.asker.anonymous:
            return call.say("no_personal_memory")
        if definition.who is Who.ADMINS and not call.manages_chat:
            return call.say("admins_only")
        if definition.who is Who.OWNERS and not await self._access.is_owner(call.conn, call.asker.person_key):
            return call.say("owners_only")
        return None

    async def propose(self, name: str, call: Call) -> Reply:
        handler = self._definitions[name].propose
        assert handler, f"the model has no tool for /{name}"
        return _as_reply(await handler(call))

    async def _help(self, call: Call) -> str:
        is_owner = await self._access.is_owner(call.conn, call.asker.person_key)
        lines = [
            f"- /{d.name}: {call.say(f'commands.{d.name}')}"
            for d in self._definitions.values()
            if d.listed and d.name not in ("start", "yes", "no") and (is_owner or d.who is not Who.OWNERS)
        ]
        return "\n".join([call.say("help.heading"), "", *lines])

    async def _yes(self, call: Call) -> Reply | str | Slow | None:
        pending = await _take(call)
        if pending and (confirmed := self._definitions[pending.command].confirmed):
            return await confirmed(replace(call, argument=pending.argument, sent_at=pending.sent_at))
        return call.say("confirm.nothing", minutes=confirmations.MINUTES)

    async def _no(self, call: Call) -> str:
        await _take(call)
        return call.say("confirm.cancelled")


async def _unknown(call: Call) -> str:
    return call.say("unknown_command")


_UNKNOWN = Definition("", _unknown)


async def _stored(conn: Connection, request: Request, result: Reply | str) -> Reply:
    await store_reply(conn, request.id, reply := _as_reply(result))
    return reply


def _as_reply(result: Reply | str) -> Reply:
    return Reply(result) if isinstance(result, str) else result


async def _take(call: Call) -> confirmations.Pending | None:
    return await confirmations.take(
        call.conn, call.asker.person_id, call.asker.chat_id, as_number(call.argument)
    )


def _descriptions(name: str) -> dict[str, str]:
    key = f"commands.{name}"
    return {tag: words[key] for tag, words in catalogues().items() if key in words}
