"""/privacy and /memory."""

from urllib.parse import urlsplit

from remembot.commands.definition import Call, Definition, Who
from remembot.privacy.guard import invalidate_people
from remembot.settings import Settings
from remembot.transcript.messages import make_transient


class PrivacyCommands:
    def __init__(self, settings: Settings) -> None:
        self._processors = _outside_hosts(settings)
        self._days = settings.transcript_days

    @property
    def definitions(self) -> list[Definition]:
        return [
            Definition("memory", switch_memory, Who.ANYONE_KNOWN, argument="state", needs_identity=True),
            Definition("privacy", self.privacy, Who.ANYONE_KNOWN),
        ]

    async def privacy(self, call: Call) -> str:
        say, hosts = call.say, ", ".join(f"`{host}`" for host in self._processors)
        return say(
            "privacy.text",
            retention=say("privacy.kept_for_days", days=f"{self._days:g}")
            if self._days
            else say("privacy.kept_for_ever"),
            processors=say("privacy.processed_by", hosts=hosts) if hosts else say("privacy.processed_here"),
        )


async def switch_memory(call: Call) -> str:
    state = call.argument.casefold()
    if state not in ("on", "off"):
        return call.say("memory.is_on" if call.asker.memory_on else "memory.is_off")
    accounts = await invalidate_people(call.conn, call.asker.accounts)  # so no extraction under way commits
    await call.conn.execute("update people set memory_on = %s where id = any(%s)", [state == "on", accounts])
    if state == "off":
        await make_transient(call.conn, accounts, after=call.request_id)
    return call.say(f"memory.turned_{state}")


def _outside_hosts(settings: Settings) -> list[str]:
    usual = settings.openai_url or ("https://api.openai.com" if settings.openai_key else None)
    hosts = {urlsplit(url).hostname for url in (usual, settings.fallback_url, settings.embedder) if url}
    return sorted(host for host in hosts if host and host not in ("localhost", "127.0.0.1", "::1"))
