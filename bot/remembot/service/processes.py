"""The running processes of an installation, as each reports itself to the database."""

import os
import socket
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from psycopg.types.json import Jsonb

from remembot.base.condition import Dependency
from remembot.base.health import Health
from remembot.db.pool import Connection, fetch_rows

REPORT_SECONDS = 3
_SILENT_SECONDS = 5 * REPORT_SECONDS


@dataclass(frozen=True)
class Process:
    host: str
    pid: int
    roles: list[str]
    address: str
    """Of its HTTP server, as seen from its own machine: `http://127.0.0.1:8321`."""
    started_at: datetime
    seen_at: datetime
    alive: bool
    """False once it has stopped reporting, without having said goodbye."""
    parts: dict[str, Health]
    """An adapter is under its lane's name, such as `telegram`."""
    dependencies: list[Dependency]


async def list_processes(conn: Connection) -> list[Process]:
    """The living first, then the newest. One that died stays for an hour."""
    rows = await fetch_rows(
        conn,
        """
        select parts, dependencies, host, pid, roles, address, started_at, seen_at, seen_at > now() - make_interval(secs => %s) as alive
        from processes order by alive desc, started_at desc
        """,
        [_SILENT_SECONDS],
    )
    return [
        Process(  # type: ignore[misc]
            *columns,
            parts={name: Health(**part) for name, part in parts.items()},
            dependencies=[Dependency(**each) for each in dependencies],
        )
        for parts, dependencies, *columns in rows
    ]


class Registration:
    """This process's own row."""

    def __init__(self, roles: Collection[str], address: str) -> None:
        self._row = {
            "id": uuid4(),
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "roles": sorted(roles),
            "address": address,
        }

    async def report(
        self, conn: Connection, parts: Mapping[str, Health], dependencies: Sequence[Dependency]
    ) -> None:
        await conn.execute(
            """
            with gone as (
                delete from processes where id <> %(id)s and (
                    seen_at < now() - interval '1 hour'
                    or (host = %(host)s and address = %(address)s and seen_at < now() - make_interval(secs => %(silent)s))
                )
            )
            insert into processes (id, host, pid, roles, address, parts, dependencies)
            values (%(id)s, %(host)s, %(pid)s, %(roles)s, %(address)s, %(parts)s, %(dependencies)s)
            on conflict (id) do update set seen_at = now(), parts = excluded.parts, dependencies = excluded.dependencies
            """,
            self._row
            | {
                "silent": _SILENT_SECONDS,
                "parts": Jsonb({name: vars(part) for name, part in parts.items()}),
                "dependencies": Jsonb([vars(each) for each in dependencies]),
            },
        )

    async def withdraw(self, conn: Connection) -> None:
        await conn.execute("delete from processes where id = %(id)s", self._row)
