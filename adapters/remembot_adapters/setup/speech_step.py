"""Offering a speech model, for voice notes."""

from contextlib import suppress

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.models.catalogue import hears
from remembot.models.errors import ModelError
from remembot.models.speech import local
from remembot_adapters.setup.checks.models import list_models
from remembot_adapters.setup.checks.speech import check_speech
from remembot_adapters.setup.configuration import Configuration
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.shared.findings import Finding

_NONE, _PROVIDER, _LOCAL, _SERVER = _OPTIONS = (
    "No: people are asked to type",
    "Yes, with a speech model of the same provider",
    "Yes, with Whisper on this machine (a 700 MB download)",
    "Yes, with another OpenAI-compatible server",
)
_USUAL_WHISPER = "small"


async def choose_speech(dialog: Dialog, configuration: Configuration) -> None:
    settings = configuration.settings
    present = _kind_of(settings.speech_model)
    has_provider = settings.openai_url or settings.openai_key or present == _PROVIDER
    options = [option for option in _OPTIONS if option != _PROVIDER or has_provider]
    while True:
        dialog.say("Should the bot listen to voice notes? It keeps their words, and not the sound.")
        kind = options[await dialog.choose(options, options.index(present))]
        try:
            answers = await _ask(dialog, settings, kind, settings.speech_model if kind == present else None)
            trying = configuration.trying(**answers)
        except SetupError as error:
            dialog.report(Finding.of("settings", error))
            continue
        if not trying.speech_model or await _works(dialog, trying):
            if (trying.speech_model, trying.speech_key) != (settings.speech_model, settings.speech_key):
                configuration.change(**answers)
            return
        if not await dialog.confirm("Choose again? If not, this stays as it was."):
            return


def _kind_of(model: str | None) -> str:
    if not model:
        return _NONE
    return _PROVIDER if model.startswith("openai:") else _SERVER if "://" in model else _LOCAL


async def _ask(dialog: Dialog, settings: Settings, kind: str, present: str | None) -> dict[str, str]:
    """A key is shown only to the server that it is for."""
    no_key = {"speech_key": ""} if settings.speech_key else {}
    if kind == _PROVIDER:
        name = await dialog.ask(
            "Speech model", (present or await _suggested(settings)).removeprefix("openai:")
        )
        return {"speech_model": f"openai:{name}"} | ({} if present else no_key)
    if kind == _LOCAL:
        dialog.say("tiny and base are quicker than small, and mishear more. turbo needs a fast machine.")
        return {
            "speech_model": await dialog.ask("Size, or a model's folder", present or _USUAL_WHISPER)
        } | no_key
    if kind == _SERVER:
        known, _, name = (present or "").partition("#")
        url, name = await dialog.ask("Address", known), await dialog.ask("Speech model", name)
        keeps = url == known and settings.speech_key
        key = await dialog.ask(
            f"API key (hidden; Enter to {'keep it' if keeps else 'use none'})", hidden=True
        )
        model = f"{url if '://' in url else f'http://{url}'}#{name}"
        return {"speech_model": model} | ({"speech_key": key} if key else {} if keeps else no_key)
    return {"speech_model": ""} | no_key


async def _suggested(settings: Settings) -> str:
    """The plainest name among those listed. OpenAI's Whisper is being retired."""
    with suppress(ModelError):
        listed = filter(hears, await list_models(settings))
        return min(listed, key=lambda name: ("whisper" in name.lower(), len(name), name), default="")
    return ""


async def _works(dialog: Dialog, settings: Settings) -> bool:
    if _kind_of(settings.speech_model) == _LOCAL and not local.is_installed():
        dialog.say(f"Whisper is not installed yet. After set-up, {local.INSTALL}.")
        return True
    with dialog.busy("Playing it a sample. A local model is downloaded first..."):
        finding = await check_speech(settings)
    dialog.report(finding)
    return finding.status == "ok"
