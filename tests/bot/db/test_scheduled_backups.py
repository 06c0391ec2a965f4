import os
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pyrage
import pytest

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.backup.encryption import Keys, Plaintext
from remembot.db.backup.schedule import BackupPlan, last_seen
from remembot.db.embedded import postgres_bin
from remembot.db.pool import connect
from remembot.service.operator.restore import restore_installation
from remembot.service.watch.backups import backup_state
from remembot_adapters.setup.checks.backups import check_backups
from tests.harness import ANA, tables_holding
from tests.waiting import until


def test_the_embedded_database_is_backed_up_unasked_and_an_external_one_once_it_has_a_folder(tmp_path):
    assert BackupPlan.of(Settings(data_dir=tmp_path)) == BackupPlan(
        tmp_path / "backups", 7, timedelta(days=1), None
    )
    assert BackupPlan.of(Settings(backup_keep=0)) is None
    assert BackupPlan.of(Settings(database_url="dbname=x")) is None
    assert BackupPlan.of(Settings(database_url="dbname=x", backup_dir=tmp_path)).folder == tmp_path


async def test_backups_are_made_kept_for_as_long_as_people_are_told_and_restore(
    stopped_bot, tmp_path, new_database, monkeypatch
):
    bot, folder, key = stopped_bot, tmp_path / "copies", pyrage.x25519.Identity.generate()
    await bot.conn.execute("insert into people (key) values ('telegram:5150')")
    own = (await last_seen(bot.conn)).installation
    folder.mkdir()

    def earlier(days, installation=own):
        (
            path := folder
            / f"remembot-{datetime.now(UTC) - timedelta(days):%Y%m%dT%H%M%SZ}-{installation}.dump"
        ).touch()
        return path

    kept, _, _, anothers = earlier(1), earlier(3), earlier(40), earlier(40, "00000000")
    (by_hand := folder / "before-upgrade.dump").touch()
    (folder / ".remembot-x.partial").touch()
    os.utime(folder / ".remembot-x.partial", (0, 0))

    await bot.start(backup_dir=folder, backup_keep=3, backup_recipient=str(key.to_public()))
    await until(lambda: bot.value("select newest from backups"), "the first backup")
    backups, (new,) = bot.installation.backups, folder.glob("*.age")
    await backups.keep_up()
    assert set(folder.iterdir()) == {kept, new, anothers, by_hand}
    state = await backup_state(bot.conn, backups.plan)
    assert f"MB, encrypted; 2 kept): {new}" in state.summary
    assert "1 from another installation" in state.warnings[0]
    assert "up to 3 days" in await bot.tell(ANA, "/privacy")
    await restore_installation(url := new_database(), await postgres_bin(), Plaintext(new, Keys([key])))
    async with await connect(url) as conn:
        assert await tables_holding(conn, "telegram:5150") == ["people"]

    new.unlink()
    kept.unlink()
    last, _ = earlier(9), earlier(10)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    with pytest.raises(SetupError, match="too little room"):
        await backups.keep_up()
    assert set(folder.iterdir()) == {last, anothers, by_hand}
    finding = await check_backups(bot.conn, bot.installation.settings)
    assert finding.status == "failed" and str(last) in finding.summary and "Free some" in finding.fix
    assert "My backups are behind" in await bot.tell(ANA, "/privacy")
