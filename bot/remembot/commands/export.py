"""/export."""

import io
import json
import zipfile

from remembot.base.contract import File, Reply
from remembot.commands.definition import Call, Definition, Who
from remembot.erase.holdings import held_about

_LARGEST_PLAIN_EXPORT = 5 << 20


async def export(call: Call) -> Reply:
    held = await held_about(call.conn, call.asker, call.audience)
    file = File("remembot-export.json", json.dumps(held, ensure_ascii=False, indent=1, default=str).encode())
    if len(file.content) > _LARGEST_PLAIN_EXPORT:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(file.name, file.content)
        file = File("remembot-export.zip", packed.getvalue())
    done = call.say("export.done", memories=len(held["memories"]), messages=len(held["messages"]))
    return Reply(call.pointing_to_private(done), file=file)


DEFINITIONS = [Definition("export", export, Who.ANYONE_KNOWN, needs_identity=True)]
