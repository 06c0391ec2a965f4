"""The scheduled backups."""

from remembot.base.settings import Settings
from remembot.db.backup.schedule import BackupPlan, last_seen
from remembot.db.pool import Connection
from remembot.service.watch.backups import BACKUPS, backup_state
from remembot_adapters.setup.checks.storage import writable_ancestor
from remembot_adapters.shared.findings import Finding


def check_folder(plan: BackupPlan) -> Finding | None:
    if writable_ancestor(plan.folder):
        return None
    return Finding.of(BACKUPS, plan.unwritable("it is no folder, or not this user's"))


async def check_backups(conn: Connection, settings: Settings) -> Finding:
    if (plan := BackupPlan.of(settings)) is None:
        if settings.database_url:
            return Finding(BACKUPS, "skipped", "None are scheduled. REMEMBOT_BACKUP_DIR turns them on.")
        summary = "None are scheduled, so the embedded database has no copy unless you make one."
        return Finding(BACKUPS, "warning", summary, "Remove REMEMBOT_BACKUP_KEEP=0, or run `remembot setup`.")
    state = await backup_state(conn, plan)
    summary = " ".join([f"{state.summary.removesuffix('.')}.", *state.warnings])
    if state.failing:
        return Finding(BACKUPS, "failed", summary, state.fix)
    if fault := check_folder(plan):
        return fault
    if state.warnings:
        overdue = (newest := (await last_seen(conn)).newest_at) and plan.is_overdue(newest)
        fix = "Start the bot." if overdue else "Delete those yourself once they are not needed."
        return Finding(BACKUPS, "warning", summary, fix)
    return Finding(BACKUPS, "ok", summary)
