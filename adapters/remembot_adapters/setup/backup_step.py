"""Offering scheduled backups."""

from remembot.base.errors import SetupError
from remembot.db.backup.schedule import BackupPlan
from remembot_adapters.setup.checks.backups import check_folder
from remembot_adapters.setup.configuration import Configuration, default_of
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.shared.findings import Finding

_REMOVE = "-"


async def choose_backups(dialog: Dialog, configuration: Configuration) -> None:
    settings = configuration.settings
    dialog.say(
        "The database holds all that the bot remembers. What people erase stays in a backup until that is "
        "deleted, and /privacy tells them for how long."
    )
    often = "every day" if settings.backup_hours == 24 else f"every {settings.backup_hours:g} hours"
    present = BackupPlan.of(settings)
    if not await dialog.confirm(f"Back it up {often}?", default=present is not None):
        if present:
            configuration.change(backup_keep="0")
        return
    if not settings.backup_keep:
        configuration.change(backup_keep="")
    folder = settings.backup_dir or settings.data_dir / "backups"
    await _ask(dialog, configuration, "backup_dir", "Folder, best on another disk", str(folder))
    keep = settings.backup_keep or default_of("backup_keep")
    await _ask(dialog, configuration, "backup_keep", "How many to keep", str(keep))
    dialog.say(
        f"To encrypt them, give an age or SSH public key, and keep its private key elsewhere. Type {_REMOVE} for none."
    )
    await _ask(dialog, configuration, "backup_recipient", "Public key", settings.backup_recipient or _REMOVE)


async def _ask(dialog: Dialog, configuration: Configuration, name: str, question: str, present: str) -> None:
    """Writes the setting only if it makes a difference."""
    while True:
        answer = await dialog.ask(question, present)
        try:
            plan = BackupPlan.of(
                configuration.trying(**{name: (value := "" if answer == _REMOVE else answer)})
            )
        except SetupError as error:
            dialog.report(Finding.of("backups", error))
            continue
        if name == "backup_dir" and plan and (fault := check_folder(plan)):
            dialog.report(fault)
            if not await dialog.confirm("Keep it all the same?", default=False):
                continue
        if plan != BackupPlan.of(configuration.settings):
            configuration.change(**{name: str(plan.folder) if plan and name == "backup_dir" else value})
        return
