"""The process for one recording, which comes on standard input. Out go its words or, with no model, a WAV file."""

import os
import sys
import wave
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import av
import numpy as np

from remembot.base.child import serve_under
from remembot.base.settings import cache_dir
from remembot.models.speech.local import Exit

_RATE = 16_000
_WINDOW_SECONDS = 30
# Playlists are left out: they would have the decoder open other files and addresses.
_CONTAINERS = "aac,aiff,amr,asf,caf,flac,matroska,mov,mp3,ogg,wav"


class _Stop(Exception):
    def __init__(self, status: Exit, cause: str = "") -> None:
        self.status, self.cause = status, cause


def _samples(content: bytes, longest: float) -> bytes:
    """Mono, of 16 bits. A file that is cut short gives what it has."""
    samples, resampler = bytearray(), av.AudioResampler("s16", "mono", _RATE)
    with (
        suppress(av.FFmpegError, ValueError),
        av.open(
            BytesIO(content),
            "r",
            container_options={"format_whitelist": _CONTAINERS},
            metadata_errors="ignore",
        ) as container,
    ):
        for frame in container.decode(audio=0) if container.streams.audio else ():
            for piece in resampler.resample(frame):
                samples += piece.to_ndarray().tobytes()
            if len(samples) // (2 * _RATE) > longest:
                raise _Stop(Exit.TOO_LONG)
    if not samples:
        raise _Stop(Exit.JUNK)
    return bytes(samples)


def _wav(samples: bytes) -> bytes:
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, _RATE, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


def _model(name: str) -> Any:
    from faster_whisper import WhisperModel

    folder = Path(name).expanduser()
    source = str(folder) if (folder / "model.bin").is_file() else name
    options = {
        "device": "cpu",
        "compute_type": "int8",
        "cpu_threads": min(os.cpu_count() or 1, 4),
        "download_root": str(cache_dir() / "speech"),
    }
    with suppress(Exception):  # without this, every recording would ask the hub for a newer model
        return WhisperModel(source, local_files_only=True, **options)
    try:
        return WhisperModel(source, **options)
    except Exception as error:  # the hub, the disk and CTranslate2 each fail in their own way
        raise _Stop(Exit.NO_MODEL, type(error).__name__) from None


def _words(samples: bytes, name: str) -> str:
    from faster_whisper.vad import get_speech_timestamps

    sound = np.frombuffer(samples, np.int16).astype(np.float32) / 32768
    if not get_speech_timestamps(sound):  # Whisper would make words up
        return ""
    # For one window of sound this finds the language too, without the pass that would double the work.
    one_pass = {"language": "en", "multilingual": True} if len(sound) <= _WINDOW_SECONDS * _RATE else {}
    # Given its own earlier words, it can get stuck on a phrase.
    segments, _ = _model(name).transcribe(
        sound, vad_filter=True, condition_on_previous_text=False, **one_pass
    )
    return "".join(segment.text for segment in segments)


def main(parent: str, longest: str, model: str = "") -> int:
    serve_under(int(parent))
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # whatever a library prints stays out of the answer
        try:
            samples = _samples(sys.stdin.buffer.read(), float(longest))
            output.write(_words(samples, model).encode() if model else _wav(samples))
        except _Stop as stop:
            output.write(stop.cause.encode())
            return stop.status
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
