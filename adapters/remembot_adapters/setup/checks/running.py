"""What only the running bot can know: a check made here may pass while its own calls fail."""

from remembot.base.settings import Settings
from remembot.db.pool import Connection
from remembot.people.limits import Limits
from remembot.people.meter import Meter
from remembot.service.watch.backups import BACKUPS
from remembot.service.watch.status import StatusReader
from remembot_adapters.shared.findings import Finding

_CHECK = "running bot"


async def check_running(conn: Connection, settings: Settings) -> list[Finding]:
    """Only what is amiss."""
    limits = Limits.of(settings, Meter())
    status, findings = await StatusReader(limits, None).read(conn), []
    for each in (*status.dependencies, *status.stuck):
        if each.name == BACKUPS or each.state == "off":  # those have checks of their own
            continue
        name = each.name.capitalize()
        if each.failing:
            findings.append(
                Finding(_CHECK, "failed", f"{name}: {each.summary}", each.fix or "See the bot's log.")
            )
        findings += [
            Finding(_CHECK, "warning", f"{name}: {line}", "See the bot's log.") for line in each.warnings
        ]
    if spent := await limits.spent_by(conn):
        summary = f"{len(spent):,} {'person has' if len(spent) == 1 else 'people have'} spent their budget for today."
        findings.append(
            Finding(_CHECK, "warning", summary, "The console's People page says who, and can raise it.")
        )
    return findings
