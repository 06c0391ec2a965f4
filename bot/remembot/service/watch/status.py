"""The state of the whole installation: the same for the console, the doctor, the metrics and the owners' alerts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from remembot.base.condition import Dependency, sentence
from remembot.db.backup.schedule import BackupPlan
from remembot.db.pool import Connection, fetch_rows
from remembot.knowledge.sources import table as sources
from remembot.people.limits import Limits
from remembot.service.processes import Process, list_processes
from remembot.service.watch.backups import backup_state

_PRECEDENCE = ("untried", "off", "ok", "failing")


@dataclass(frozen=True)
class Status:
    processes: list[Process]
    dependencies: list[Dependency]

    @property
    def failing(self) -> list[Dependency]:
        return [each for each in self.dependencies if each.failing]

    @property
    def stuck(self) -> list[Dependency]:
        """The parts of living processes, such as an adapter."""
        fix = "See its log. If that shows no outage, restart it."
        return [
            Dependency(name, "failing", sentence(f"{part.state}, on {process.host}"), fix)
            for process in self.processes
            for name, part in process.parts.items()
            if process.alive and not part.ok
        ]


class StatusReader:
    def __init__(self, limits: Limits, backups: BackupPlan | None) -> None:
        self._limits = limits
        self._backups = backups

    async def read(self, conn: Connection) -> Status:
        processes = await list_processes(conn)
        query = (
            "select name, cause, fix, extract(epoch from since)::float8 from troubles where mended_at is null"
        )
        earlier = {
            name: Dependency(name, "failing", cause, fix, seen_at=since)
            for name, cause, fix, since in await fetch_rows(conn, query)
        }
        # A restart mends nothing by itself.
        reported = [earlier.get(it.name, it) if it.state == "untried" else it for it in _combined(processes)]
        looked_up = [
            await self._budget(conn),
            await backup_state(conn, self._backups),
            *await _stale_sources(conn),
        ]
        return Status(processes, [*reported, *looked_up])

    async def _budget(self, conn: Connection) -> Dependency:
        _, total = await self._limits.allowances(conn)
        if total.spent:
            return Dependency(
                "budget",
                "failing",
                f"Today's total token budget ({total.budget:,}) is spent, so questions get only search results.",
                "Raise it on the console's People page, or wait until midnight UTC.",
            )
        limit = f" of {total.budget:,}" if total.budget else ""
        return Dependency("budget", "ok", f"{total.used:,}{limit} tokens used today")


async def _stale_sources(conn: Connection) -> list[Dependency]:
    """Only a warning, since the bot goes on answering from what it has."""
    if not (ids := await sources.failing(conn)):
        return []
    named = ", ".join(f"s{id}" for id in ids[:10]) + (" and others" if ids[10:] else "")
    warning = (
        f"The last sync of {named} failed. `remembot docs list --sources` and the Knowledge page say why."
    )
    return [Dependency("sources", "ok", "Answers come from the text that was last read", warnings=[warning])]


def _combined(processes: Sequence[Process]) -> Iterator[Dependency]:
    """One fails if it does so for any living process, since each has its own settings and network."""
    views = defaultdict[str, list[tuple[Dependency, Process]]](list)
    for process in processes:
        for dependency in process.dependencies if process.alive else ():
            views[dependency.name].append((dependency, process))
    for seen in views.values():
        worst, where = max(seen, key=lambda view: (_PRECEDENCE.index(view[0].state), view[0].seen_at or 0))
        warnings = sorted({line for dependency, _ in seen for line in dependency.warnings})
        if worst.failing and any(dependency.state == "ok" for dependency, _ in seen):
            warnings.append(f"Process {where.pid} on {where.host} found this. Another last found it working.")
        yield replace(worst, warnings=warnings)
