"""`remembot console`."""

import socket
import sys
from argparse import Namespace

import psycopg

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.embedded import running_database_url
from remembot.db.pool import connect
from remembot.service.operator.sign_in import LINK_LIFE, issue_link, sign_everyone_out
from remembot.service.processes import list_processes
from remembot_adapters.web.console.address import public_origin, sign_in_link

_NOT_RUNNING = "The bot is not running, and it serves the console. Start `remembot run`, then try again."


async def link(settings: Settings, arguments: Namespace) -> None:
    public, external = public_origin(settings.console_url), settings.database_url
    if not (url := external.get_secret_value() if external else running_database_url(settings.data_dir)):
        raise SetupError(_NOT_RUNNING)
    async with await connect(url) as conn:
        try:
            if arguments.sign_out:
                await sign_everyone_out(conn)
                print("Every console session and unused link has ended.")
                return
            if not (running := [process for process in await list_processes(conn) if process.alive]):
                raise SetupError(_NOT_RUNNING)
            token = await issue_link(conn)
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            # This release has never run on the database.
            raise SetupError(_NOT_RUNNING) from None
    here = socket.gethostname()
    process = min(running, key=lambda process: process.host != here)
    minutes = LINK_LIFE.seconds // 60
    print(f"Open this link in a browser. It works once, within {minutes} minutes.", file=sys.stderr)
    if not public and process.host != here:
        print(
            f"The bot is on {process.host}: forward its port, or set REMEMBOT_CONSOLE_URL.", file=sys.stderr
        )
    print(sign_in_link(str(public or process.address), token))
