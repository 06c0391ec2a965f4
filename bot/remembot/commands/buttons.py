"""A button is a command that only the person it was shown to can send."""

from remembot.contract import Button, Command, Person, Press
from remembot.db.pool import Connection, fetch_value
from remembot.people import Asker


def button(asker: Asker, label: str, command: str, *arguments: object) -> Button:
    return Button(label, " ".join(map(str, (asker.person_id, command, *arguments))))


async def read_press(conn: Connection, presser: Person, press: Press) -> Command | None:
    """None if the button was shown to someone else."""
    shown_to, _, line = press.data.partition(" ")
    if shown_to != str(await fetch_value(conn, "select id from people where key = %s", [presser.key])):
        return None
    name, _, argument = line.partition(" ")
    return Command(name, argument)
