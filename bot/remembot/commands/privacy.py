"""/privacy."""

import math
from datetime import timedelta
from urllib.parse import urlsplit

from remembot.base.settings import Settings
from remembot.base.text import inline
from remembot.commands.definition import Call, Definition, Who
from remembot.db.backup.schedule import BackupPlan, last_seen


async def privacy(call: Call) -> str:
    days = call.services.settings.transcript_days
    say, hosts = call.say, ", ".join(f"`{host}`" for host in _outside_hosts(call.services.settings))
    processors = say("privacy.processed_by", hosts=hosts) if hosts else say("privacy.processed_here")
    if call.services.settings.speech_model:
        processors += f"\n- {say('voice.privacy')}"
    text = say(
        "privacy.text",
        retention=say("privacy.kept_for_days", days=days) if days else say("privacy.kept_for_ever"),
        processors=processors,
        backups=await _backups(call),
    )
    return "\n\n".join(filter(None, [text, _outside_services(call)]))


def _outside_services(call: Call) -> str:
    say, outside, lines = call.say, call.services.outside, []
    if outside.pages:
        lines.append(say("outside.privacy.links"))
    if outside.search:
        lines.append(say("outside.privacy.search", host=f"`{outside.search.host}`"))
    for server in outside.servers:
        name = inline(server.entry.name)
        lines.append(
            say("outside.privacy.remote_tools", name=name, host=f"`{server.host}`")
            if server.host
            else say("outside.privacy.local_tools", name=name)
        )
    return "\n- ".join([say("outside.privacy.heading"), *lines, say("outside.privacy.rule")]) if lines else ""


async def _backups(call: Call) -> str:
    plan, newest = BackupPlan.of(call.services.settings), (await last_seen(call.conn)).newest_at
    if plan is None:
        return call.say("privacy.no_backups")
    days = math.ceil(plan.retention / timedelta(days=1))
    promise = call.say("privacy.backups_for_days", days=days)
    if newest and plan.periods_since(newest) >= max(plan.keep, 2):  # the newest is never deleted
        return f"{promise} {call.say('privacy.backups_behind', date=call.asker.calendar.write_day(newest))}"
    return promise


def _outside_hosts(settings: Settings) -> list[str]:
    usual = settings.openai_url or ("https://api.openai.com" if settings.openai_key else None)
    speech = settings.speech_model or ""
    if speech.startswith("openai:"):
        speech = settings.openai_url or "https://api.openai.com"
    hosts = {
        urlsplit(url).hostname for url in (usual, settings.fallback_url, settings.embedder, speech) if url
    }
    return sorted(host for host in hosts if host and host not in ("localhost", "127.0.0.1", "::1"))


DEFINITIONS = [Definition("privacy", privacy, Who.ANYONE_KNOWN)]
