"""The code that makes its sender the owner. The database has only its digest, so a file lets each start show the same."""

from contextlib import suppress

from remembot.base.settings import Settings
from remembot.db.pool import Connection
from remembot.people.access import Access


async def owner_code(conn: Connection, settings: Settings) -> str | None:
    """None if there is an owner. Where the file cannot be kept, each start has a code of its own, and all work."""
    file, earlier = settings.data_dir / "owner-code", ""
    with suppress(OSError):
        earlier = file.read_text("ascii", "ignore")
    code = await Access(settings).issue_claim_code(conn, earlier)
    if code != earlier:
        with suppress(OSError):
            file.unlink(missing_ok=True)
            if code:
                file.parent.mkdir(0o711, parents=True, exist_ok=True)
                file.touch(0o600, exist_ok=False)
                file.write_text(code, "ascii")
    return code
