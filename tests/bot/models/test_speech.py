"""The decoder and the detector of speech are real. Only Whisper's weights and the server are stand-ins."""

import asyncio
import os
import wave
from io import BytesIO

import av
import numpy as np
import psutil
import pytest

from remembot.base.settings import Settings
from remembot.models.errors import ModelError
from remembot.models.speech import local, remote
from remembot.models.speech.recording import Recording, Unusable, sample
from remembot.models.speech.transcriber import open_transcriber
from tests.standins.model import PROVIDER_DETAIL, Status, in_turn
from tests.waiting import until

WHISPER = """
import os, time, types, faster_whisper

class Model:
    def __init__(self, name, **options):
        if name != "tiny":
            raise ValueError(name)

    def transcribe(self, sound, **options):
        seconds = round(len(sound) / 16000)
        time.sleep(600 * (seconds > 3))
        return [types.SimpleNamespace(text=f" {seconds} 秒 at {os.nice(0)}")], None

faster_whisper.WhisperModel = Model
"""


def encoded(container, codec, times=1):
    with av.open(BytesIO(sample().content)) as source, av.open(file := BytesIO(), "w", container) as target:
        stream = target.add_stream(codec, rate=48000)
        for frame in [*source.decode(audio=0)] * times:
            frame.pts = None
            target.mux(stream.encode(frame))
        target.mux(stream.encode(None))
    return file.getvalue()


def silence(seconds):
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(np.random.default_rng(0).integers(-50, 50, 8000 * seconds, np.int16).tobytes())
    return file.getvalue()


async def hear(content, choice, suffix="", **settings):
    async with open_transcriber(Settings(speech_model=choice, **settings)) as transcriber:
        try:
            return (await transcriber.transcribe(Recording(content, suffix))).text
        except Unusable as unusable:
            return unusable.reason


@pytest.fixture
def server(model, monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0, 0))
    model.hears = lambda call: "Hello."
    return f"{model.url}#ears"


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(local, "is_installed", lambda: False)


@pytest.fixture
def whisper(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WHISPER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


async def test_a_file_is_named_for_what_it_holds(server, model):
    await hear(sample().content, server, ".opus")
    await hear(encoded("mp3", "mp3"), server, ".ogg")
    await hear(encoded("ipod", "aac"), server)
    assert [call["file"] for call in model.speech_calls] == ["voice.ogg", "voice.mp3", "voice.m4a"]


async def test_a_key_goes_only_to_its_own_server(server, model):
    await hear(b"OggS", server, openai_key="sk-chat")
    await hear(b"OggS", "openai:ears", openai_key="sk-chat", openai_url=model.url)
    assert model.keys == ["Bearer none", "Bearer sk-chat"]


@pytest.mark.parametrize("words", ["", " \n", "[BLANK_AUDIO]", "(wind blowing) ♪", "...", "（音乐）", None])
async def test_the_names_of_sounds_are_no_words(server, model, words):
    model.hears = lambda call: {"text": words}
    assert await hear(b"OggS", server) == ""


@pytest.mark.parametrize(("doubts", "heard"), [([0.9], ""), ([0.9, 0.1], "Thank you."), ([], "Thank you.")])
async def test_what_whisper_makes_up_for_silence_is_dropped(model, doubts, heard):
    model.hears = lambda call: {"text": "Thank you.", "segments": [{"no_speech_prob": p} for p in doubts]}
    assert await hear(b"OggS", f"{model.url}#whisper-1") == heard
    assert model.speech_calls[0]["response_format"] == "verbose_json"


async def test_a_whisper_without_the_long_form_of_reply(model):
    model.hears = lambda call: "Hello." if call["response_format"] == "json" else Status(400)
    assert await hear(b"OggS", f"{model.url}#whisper-1") == "Hello."


async def test_a_passing_fault_is_ridden_out(server, model):
    model.hears = in_turn(Status(429), Status(503), "Hello.")
    assert await hear(b"OggS", server) == "Hello."


@pytest.mark.parametrize(("status", "reason"), [(400, "junk"), (500, "junk"), (413, "too_much")])
async def test_a_bad_file_is_told_from_a_bad_server(server, model, no_extra, status, reason):
    model.hears = lambda call: "One." if call["content"] == sample().content else Status(status)
    assert await hear(b"OggS", server) == reason
    model.hears = lambda call: Status(status)
    with pytest.raises(ModelError) as failed:
        await hear(b"OggS", server)
    assert PROVIDER_DETAIL not in str(failed.value) and failed.value.__context__ is None


async def test_a_server_that_takes_only_wav(server, model):
    model.hears = lambda call: "Hello." if call["file"] == "voice.wav" else Status(400)
    assert await hear(sample().content, server) == "Hello."
    with wave.open(BytesIO(model.speech_calls[-1]["content"])) as sent:
        assert round(sent.getnframes() / sent.getframerate()) == 2


async def test_a_long_file_is_measured_and_never_sent(server, model):
    assert await hear(silence(61), server, speech_minutes=1) == "too_long"
    assert not model.speech_calls
    assert await hear(silence(60), server, speech_minutes=1) == "Hello."


async def test_what_is_missing_is_named(no_extra):
    with pytest.raises(ModelError, match=r"remembot\[speech\]"):
        await hear(b"OggS", "small")
    with pytest.raises(ModelError, match="OPENAI_BASE_URL"):
        await hear(b"OggS", "openai:ears")


async def test_locally_silence_junk_and_length_need_no_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ogg").write_bytes(sample().content)
    playlist = b"ffconcat version 1.0\nfile other.ogg\n"
    unmeasured = encoded("matroska", "pcm_s16le", times=35)
    files = [silence(2), b"OggS" + bytes(400), playlist, unmeasured]
    heard = await asyncio.gather(*(hear(file, "no-such-size", speech_minutes=1) for file in files))
    assert heard == ["", "junk", "junk", "too_long"]
    with pytest.raises(ModelError, match="could not be loaded"):
        await hear(sample().content, "no-such-size")


async def test_a_short_recording_passes_a_long_one_which_ends_when_called_off(whisper):
    def workers():
        return [child for child in psutil.Process().children() if "tiny" in child.cmdline()]

    async with open_transcriber(Settings(speech_model="tiny")) as transcriber:
        long = asyncio.create_task(transcriber.transcribe(Recording(encoded("ogg", "libopus", times=3), "")))
        await until(workers)
        short = await transcriber.transcribe(Recording(encoded("mp4", "aac"), ""))
        assert short.text == f"2 秒 at {min(os.nice(0) + 10, 19)}" and not long.done()
        long.cancel()
        await asyncio.wait([long])
        assert not workers()
