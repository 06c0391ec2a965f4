"""The scheduled backups, as the operator is told of them."""

from datetime import UTC

from remembot.base.condition import Dependency, sentence
from remembot.db.backup.schedule import BackupPlan, LastSeen, last_seen
from remembot.db.pool import Connection

BACKUPS = "backups"


async def backup_state(conn: Connection, plan: BackupPlan | None) -> Dependency:
    if plan is None:
        return Dependency(
            BACKUPS, "off", "None are scheduled: see REMEMBOT_BACKUP_DIR and REMEMBOT_BACKUP_KEEP"
        )
    seen = await last_seen(conn)
    warnings = []
    if seen.foreign_files:
        warnings.append(
            f"The folder also has {seen.foreign_files} from another installation, which are never deleted."
        )
    if seen.problem:
        cause, _, fix = seen.problem.partition(". ")
        fix = fix or "Check the database, and try remembot backup by hand."
        return Dependency(BACKUPS, "failing", sentence(cause), fix, [f"{_last(seen)}.", *warnings])
    if seen.newest_at is None:
        return Dependency(BACKUPS, "untried", f"None yet. They will be in {plan.folder}", "", warnings)
    if plan.is_overdue(seen.newest_at):
        warnings.append("The next is overdue. They are made only while a worker and a scheduler run.")
    return Dependency(BACKUPS, "ok", _last(seen), "", warnings)


def _last(seen: LastSeen) -> str:
    if not (seen.newest and seen.newest_at and seen.newest_bytes is not None):
        return "There is no backup"
    details = f"{seen.newest_bytes / 1e6:,.1f} MB, {'' if seen.newest.endswith('.age') else 'not '}encrypted"
    return f"Last made {seen.newest_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC ({details}; {seen.kept} kept): {seen.newest}"
