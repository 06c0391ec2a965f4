"""Scheduled backups: one in each period, in a folder that holds the last few."""

import os
import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from remembot.base.errors import SetupError
from remembot.base.recipients import recipient
from remembot.base.settings import Settings
from remembot.db.backup.dump import back_up
from remembot.db.backup.encryption import Keys
from remembot.db.embedded import postgres_bin
from remembot.db.pool import Connection, Pool, fetch, fetch_value

_STAMP = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(r"remembot-(\d{8}T\d{6}Z)-([0-9a-f]{8})\.(?:dump|age)")
_SPARE_BYTES = 200_000_000
_ABANDONED = timedelta(hours=1)


@dataclass(frozen=True)
class BackupPlan:
    folder: Path
    keep: int
    period: timedelta
    recipient: str | None

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        """An external database usually has backups of its own, so there they take a folder to begin."""
        if not settings.backup_keep or (settings.database_url and not settings.backup_dir):
            return None
        folder = settings.backup_dir or settings.data_dir / "backups"
        return cls(
            folder, settings.backup_keep, timedelta(hours=settings.backup_hours), settings.backup_recipient
        )

    @property
    def check_seconds(self) -> float:
        return min(self.period.total_seconds() / 10, 300)

    @property
    def retention(self) -> timedelta:
        return self.period * self.keep

    def periods_since(self, moment: datetime) -> int:
        """Periods are counted from the epoch, so a daily one begins at midnight UTC and none drifts."""
        length = self.period.total_seconds()
        return int(datetime.now(UTC).timestamp() // length - moment.timestamp() // length)

    def is_overdue(self, newest: datetime) -> bool:
        return self.periods_since(newest) > 1

    def prepare_folder(self) -> None:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise self.unwritable(error.strerror) from None
        if not os.access(self.folder, os.R_OK | os.W_OK | os.X_OK):
            raise self.unwritable("Permission denied")

    def unwritable(self, cause: str | None) -> SetupError:
        return SetupError(
            f"Cannot write in {self.folder} ({cause}). Mend that, or change REMEMBOT_BACKUP_DIR."
        )


@dataclass(frozen=True)
class LastSeen:
    """The folder, as a worker last found it. Other processes may have no way to look."""

    installation: str
    newest: str | None
    newest_at: datetime | None
    newest_bytes: int | None
    kept: int
    foreign_files: int
    problem: str | None


async def last_seen(conn: Connection) -> LastSeen:
    return (await fetch(conn, LastSeen, "select * from backups"))[0]


@dataclass(frozen=True, order=True)
class _File:
    made_at: datetime
    installation: str
    size: int
    path: Path


class ScheduledBackups:
    def __init__(self, plan: BackupPlan, pool: Pool, bin_dir: Path | None) -> None:
        self.plan = plan
        self._pool = pool
        self._bin_dir = bin_dir

    async def keep_up(self) -> None:
        """Goes by the files, so a repeat, a restore or a deleted file misleads nothing. Raises SetupError."""
        async with self._pool.connection() as conn:
            installation = (await last_seen(conn)).installation
        try:
            try:
                self.plan.prepare_folder()
                await self._rotate(installation)
            except OSError as error:
                raise self.plan.unwritable(error.strerror) from None
        except SetupError as problem:
            await self._record(installation, str(problem))
            raise
        await self._record(installation, None)

    async def _rotate(self, installation: str) -> None:
        own = self._files(installation)
        self._prune(own)  # also when no new one can be made: people were told how long erased text stays
        if own and self.plan.periods_since(own[-1].made_at) < 1:
            return
        async with self._pool.connection() as conn:
            if not await fetch_value(conn, "select exists (table people) or exists (table documents)"):
                return
            whole = await fetch_value(conn, "select pg_database_size(current_database())")
        self._require_room(own[-1].size * 3 // 2 if own else whole // 2)
        keys = Keys([recipient(self.plan.recipient)] if self.plan.recipient else [])
        name = f"remembot-{datetime.now(UTC):{_STAMP}}-{installation}.{'age' if keys.keys else 'dump'}"
        await back_up(
            str(self._pool.conninfo), await postgres_bin(self._bin_dir), self.plan.folder / name, keys
        )
        self._prune(self._files(installation))

    def _require_room(self, expected: int) -> None:
        """The database is often on the same disk, and must not be the one to find it full."""
        if shutil.disk_usage(self.plan.folder).free < expected + _SPARE_BYTES:
            raise SetupError(
                f"The disk of {self.plan.folder} has too little room for another backup. "
                "Free some, lower REMEMBOT_BACKUP_KEEP, or change REMEMBOT_BACKUP_DIR."
            )

    def _prune(self, own: list[_File]) -> None:
        """Never the newest."""
        for later, file in enumerate(reversed(own[:-1]), 1):
            if max(later, self.plan.periods_since(file.made_at)) >= self.plan.keep:
                file.path.unlink(missing_ok=True)
        for partial in self.plan.folder.glob(".remembot-*.partial"):  # left by a process that was killed
            if datetime.fromtimestamp(partial.stat().st_mtime, UTC) < datetime.now(UTC) - _ABANDONED:
                partial.unlink(missing_ok=True)

    def _files(self, installation: str | None = None) -> list[_File]:
        """Oldest first. One from a clock that was ahead would put off every backup until its date."""
        files = sorted(
            _File(
                datetime.strptime(found[1], _STAMP).replace(tzinfo=UTC), found[2], path.stat().st_size, path
            )
            for path in self.plan.folder.glob("remembot-*")
            if (found := _NAME.fullmatch(path.name)) and installation in (None, found[2]) and path.is_file()
        )
        return [file for file in files if self.plan.periods_since(file.made_at) >= 0]

    async def _record(self, installation: str, problem: str | None) -> None:
        files = self._files() if os.access(self.plan.folder, os.R_OK | os.X_OK) else []
        own = [file for file in files if file.installation == installation]
        newest = (str(own[-1].path), own[-1].made_at, own[-1].size) if own else (None, None, None)
        async with self._pool.connection() as conn:
            await conn.execute(
                "update backups set (newest, newest_at, newest_bytes, kept, foreign_files, problem) = (%s, %s, %s, %s, %s, %s)",
                [*newest, len(own), len(files) - len(own), problem],
            )
