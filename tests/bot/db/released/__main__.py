"""Run at each release, to add its migrations to the checksums. `--first` starts over, and writes the database too."""

import argparse
import asyncio
import re
import subprocess
import tempfile
from pathlib import Path

from remembot.db.embedded import embedded_database, postgres_bin
from tests.bot.db.released import CHECKSUMS, FIRST_DATABASE, checksums, released_checksums
from tests.bot.db.released.living import live
from tests.harness import Bot
from tests.standins.discord import Discord
from tests.standins.model import Model
from tests.standins.telegram import Telegram


async def first_database(folder):
    async with (
        embedded_database(folder) as url,
        Model() as model,
        Telegram() as telegram,
        Discord() as discord,
    ):
        bot = await Bot.create(url, model, telegram, discord, folder)
        try:
            gate = await live(bot)
            await bot.stop()
            gate.open()
            await bot.conn.execute("delete from processes")  # these name the machine
        finally:
            await bot.close()
        command = [await postgres_bin() / "pg_dump", "--no-owner", "--no-comments", "--inserts", url]
        dump = await asyncio.to_thread(subprocess.check_output, command, encoding="utf-8")
    # What is left is SQL that any client can run.
    return re.sub(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n", "", dump, flags=re.MULTILINE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", action="store_true", help="only before anything has been released")
    recorded = checksums()
    if parser.parse_args().first:
        with tempfile.TemporaryDirectory() as folder:
            dump = asyncio.run(first_database(Path(folder)))
        for path in (folder, Path.home(), Path.cwd()):
            assert f"{path}/" not in dump, f"the dump names {path}"
        FIRST_DATABASE.write_text(
            f"-- Synthetic. Written by python -m tests.bot.db.released --first\n{dump}", "utf-8"
        )
    else:
        recorded |= released_checksums()
    CHECKSUMS.write_text("".join(f"{digest}  {name}\n" for name, digest in recorded.items()))


if __name__ == "__main__":
    main()
