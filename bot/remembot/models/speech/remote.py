"""Transcription by an OpenAI-compatible server."""

import asyncio
import re
from contextlib import suppress
from typing import Any

import filetype
from pydantic import SecretStr

from remembot.models.connection import as_failures, connect, error_in_body, not_the_api
from remembot.models.errors import Failure, ModelError
from remembot.models.speech import local
from remembot.models.speech.recording import Recording, Unusable, sample

PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 20
_PATIENCE_SECONDS = 600
_NO_SPEECH = 0.6  # Whisper's own threshold


class SpeechServer:
    def __init__(self, model: str, url: str | None, key: SecretStr | None, timeout: float | None) -> None:
        self.name = model
        self._chosen = bool(url or key)
        # Nothing comes until the whole recording is done.
        self._patience = max(timeout or 0, _PATIENCE_SECONDS)
        self._client = connect(url, key, self._patience)

    async def transcribe(self, recording: Recording, longest: float) -> str:
        if not self._chosen:  # or people's voices would go to a server that nobody named
            raise ModelError("refused", "it has no server; set OPENAI_API_KEY or OPENAI_BASE_URL")
        try:
            async with asyncio.timeout(self._patience):
                return await self._or_whose_fault(recording, longest)
        except TimeoutError:
            error = ModelError("unreachable", "no answer in time; raise REMEMBOT_MODEL_TIMEOUT")
        except Failure as failure:
            error = failure.public()
            if failure.malformed and not local.is_installed():
                advice = f"check the model's name. If it takes only WAV, {local.INSTALL}"
                error = ModelError("refused", f"HTTP {failure.status}: it refuses a voice note; {advice}")
        raise error  # outside the handler, to leave the provider's text behind

    async def _or_whose_fault(self, recording: Recording, longest: float) -> str:
        try:
            return await self._with_retries(recording, longest)
        except Failure as failure:
            if recording == sample() or not _may_be_about_the_file(failure):
                raise
            # Whatever the server's words for it: if it takes this, it is well.
            await self._in_any_form(sample(), longest)
            raise Unusable("too_much" if failure.overflow else "junk") from None

    async def _with_retries(self, recording: Recording, longest: float) -> str:
        for pause in PAUSES:
            try:
                return await self._in_any_form(recording, longest)
            except Failure as failure:
                if not failure.transient:
                    raise
                await asyncio.sleep(min(max(pause, failure.retry_after), _LONGEST_PAUSE))
        return await self._in_any_form(recording, longest)

    async def _in_any_form(self, recording: Recording, longest: float) -> str:
        # Whisper makes up words for silence, and only its long form of reply says that there was none.
        verbose = "whisper" in self.name.lower()
        try:
            try:
                return await self._request(recording, "verbose_json" if verbose else "json")
            except Failure as failure:
                if not (verbose and _may_be_about_the_file(failure)):
                    raise
                return await self._request(recording, "json")
        except Failure as failure:
            if failure.overflow or not (_may_be_about_the_file(failure) and local.is_installed()):
                raise
            with suppress(ModelError):  # of the decoder, so the server's refusal stands
                return await self._request(await local.as_wav(recording, longest), "json")
            raise

    async def _request(self, recording: Recording, form: str) -> str:
        with as_failures():
            reply: Any = await self._client.post(
                "/audio/transcriptions",
                body={"model": self.name, "response_format": form},
                files=[("file", (_file_name(recording), recording.content))],
                options={"headers": {"Content-Type": "multipart/form-data"}},
                cast_to=object,
            )
        if isinstance(reply, dict) and reply.get("error"):
            raise error_in_body(reply["error"])
        try:
            doubts = [segment.get("no_speech_prob") or 0 for segment in reply.get("segments") or ()]
            return "" if min(doubts, default=0) > _NO_SPEECH else str(reply["text"] or "")
        except (AttributeError, LookupError, TypeError):
            raise not_the_api() from None

    async def close(self) -> None:
        await self._client.close()


def _file_name(recording: Recording) -> str:
    """Servers go by its ending, and OpenAI refuses as `.opus` what it takes as `.ogg`."""
    if kind := filetype.audio_match(recording.content) or filetype.video_match(recording.content):
        return f"voice.{kind.extension}"
    return f"voice{recording.suffix}" if re.fullmatch(r"\.[a-z0-9]{2,4}", recording.suffix) else "voice.mp3"


def _may_be_about_the_file(failure: Failure) -> bool:
    return failure.malformed or failure.status == 500
