"""Whether the speech model hears a voice note."""

from remembot.base.condition import sentence
from remembot.base.settings import Settings
from remembot.base.text import shorten
from remembot.models.errors import ModelError
from remembot.models.speech.transcriber import open_transcriber
from remembot_adapters.shared.findings import Finding

_CHECK = "speech model"
_USUAL_FIX = "See the server's log, or change REMEMBOT_SPEECH_MODEL."


async def check_speech(settings: Settings) -> Finding:
    async with open_transcriber(settings) as transcriber:
        if not transcriber:
            return Finding(
                _CHECK, "skipped", "REMEMBOT_SPEECH_MODEL is not set, so voice notes are not heard."
            )
        try:
            heard = await transcriber.check()
        except ModelError as error:
            cause, _, fix = str(error).partition("; ")
            return Finding(_CHECK, "failed", f"{transcriber.name}: {cause}.", sentence(fix) or _USUAL_FIX)
    if not heard:
        return Finding(_CHECK, "failed", f"{transcriber.name} heard no words in a sample.", _USUAL_FIX)
    words = shorten(" ".join(heard.split()), 60)
    return Finding(_CHECK, "ok", f'{transcriber.name} heard "{words}" in a sample.')
