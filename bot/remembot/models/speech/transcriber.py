"""Turns a recording into its words, with whichever model the settings name."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from io import BytesIO
from typing import NamedTuple, Protocol

from remembot.base.condition import Condition
from remembot.base.settings import Settings
from remembot.base.text import clean
from remembot.models.errors import ModelError
from remembot.models.speech.local import LocalWhisper
from remembot.models.speech.recording import Recording, Unusable, sample

log = logging.getLogger(__name__)

# What models write where nobody speaks: "[BLANK_AUDIO]", "(wind blowing)", "♪".
_SOUNDS = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|\*[^*]*\*")


class Backend(Protocol):
    name: str

    async def transcribe(self, recording: Recording, longest: float) -> str: ...
    async def close(self) -> None: ...


class Transcript(NamedTuple):
    text: str
    """Empty if nobody speaks."""
    seconds: float
    """Zero if unknown."""


class Transcriber:
    def __init__(self, backend: Backend, minutes: int) -> None:
        self._backend = backend
        self.name = backend.name
        self.is_local = isinstance(backend, LocalWhisper)
        self.minutes = minutes
        self.condition = Condition()

    def check_length(self, seconds: float) -> None:
        if int(seconds) > 60 * self.minutes:
            raise Unusable("too_long")

    async def transcribe(self, recording: Recording) -> Transcript:
        """Raises `Unusable` or `ModelError`."""
        if not recording.content:
            raise Unusable("junk")
        self.check_length(seconds := await asyncio.to_thread(_seconds, recording))
        try:
            with self.condition.watching(ModelError):
                text = clean(await self._backend.transcribe(recording, 60 * self.minutes)).strip()
        except ModelError as error:
            log.warning("The speech model %s (REMEMBOT_SPEECH_MODEL) failed: %s", self.name, error)
            raise
        return Transcript(text if re.search(r"\w", _SOUNDS.sub("", text)) else "", seconds)

    async def check(self) -> str:
        """What it hears in the sample. Raises `ModelError`."""
        try:
            return (await self.transcribe(sample())).text
        except Unusable:
            raise ModelError("bad_output", "it cannot read a voice note; see its log") from None

    async def warm_up(self) -> None:
        """A local model is downloaded now, and not while someone waits. A server would bill for this."""
        if self.is_local:
            with suppress(ModelError):
                await self.check()


def _seconds(recording: Recording) -> float:
    from tinytag import TinyTag, TinyTagException

    try:
        return TinyTag.get(file_obj=BytesIO(recording.content), tags=False).duration or 0
    except TinyTagException:
        return 0  # the model may know the format all the same


def _backend(choice: str, settings: Settings) -> Backend:
    if not choice.startswith(("openai:", "http://", "https://")):
        return LocalWhisper(choice)

    from remembot.models.speech.remote import SpeechServer

    if choice.startswith("openai:"):
        url, model = settings.openai_url, choice.removeprefix("openai:")
        return SpeechServer(model, url, settings.speech_key or settings.openai_key, settings.model_timeout)
    url, _, model = choice.partition("#")
    return SpeechServer(model, url, settings.speech_key, settings.model_timeout)


@asynccontextmanager
async def open_transcriber(settings: Settings) -> AsyncIterator[Transcriber | None]:
    """Contacts and loads nothing yet."""
    if not settings.speech_model:
        yield None
        return
    backend = _backend(settings.speech_model, settings)
    try:
        yield Transcriber(backend, settings.speech_minutes)
    finally:
        await backend.close()
