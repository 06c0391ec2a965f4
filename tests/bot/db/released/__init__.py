"""What was released and may never change. `python -m tests.bot.db.released` records it."""

import hashlib
from pathlib import Path

from remembot.db.migrate import migrations

FIRST_DATABASE = Path(__file__).with_name("first.sql")
CHECKSUMS = Path(__file__).with_name("migrations.sha256")


def checksums():
    return {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in migrations().items()}


def released_checksums():
    return {name: digest for digest, name in map(str.split, CHECKSUMS.read_text().splitlines())}
