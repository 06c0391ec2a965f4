"""Choosing a provider, a key, a model and the size of its context."""

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.models.catalogue import FEW_MODELS, default_model
from remembot.models.errors import ModelError
from remembot_adapters.app.platforms import VARIABLES
from remembot_adapters.setup.checks.models import (
    check_answer,
    explain,
    list_models,
    sees_pictures,
    told_context,
)
from remembot_adapters.setup.configuration import Configuration
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.setup.providers import PROVIDERS, Provider, provider_of
from remembot_adapters.shared.findings import Finding

_SERVER = ("openai_url", "openai_key", "model")
_OTHER_MODELS = ("memory_model", "vision_model", "fallback_model")


async def choose_model(dialog: Dialog, configuration: Configuration) -> None:
    settings = configuration.settings
    # Without its address, a key would look like one for OpenAI.
    lost = "openai_url" in configuration.faults and not settings.openai_url
    present = None if lost else provider_of(settings)
    labels = [*(provider.label for provider in PROVIDERS), "None for now: questions get search results"]
    while True:
        dialog.say("Who provides the AI model that writes the answers?")
        choice = await dialog.choose(labels, PROVIDERS.index(present) if present else None)
        if choice == len(PROVIDERS):
            configuration.change(**dict.fromkeys(_SERVER, ""))
            return
        step = _ProviderStep(dialog, configuration, PROVIDERS[choice], again=PROVIDERS[choice] is present)
        if await step.run():
            return
        if not await dialog.confirm("Choose a provider again? If not, the model stays as it was."):
            return


class _ProviderStep:
    def __init__(self, dialog: Dialog, configuration: Configuration, provider: Provider, again: bool) -> None:
        self._dialog, self._configuration, self._provider = dialog, configuration, provider
        self._before = configuration.settings
        self._again = again
        self._chosen = {} if again else dict.fromkeys(_SERVER, "") | {"openai_url": provider.url}

    @property
    def _settings(self) -> Settings:
        return self._configuration.trying(**self._chosen)

    async def run(self) -> bool:
        """False if the person gives up, in which case nothing has changed."""
        self._dialog.say(self._provider.directions)
        while await self._ask_server():
            try:
                models = await self._list()
            except ModelError as error:
                self._dialog.report(explain("model", error))
            else:
                await self._ask_model(models)
                with self._dialog.busy("Asking the model for a word..."):
                    finding = await check_answer(self._settings)
                self._dialog.report(finding)
                if finding.status == "ok":
                    await self._ask_context()
                    self._drop_missing(models)
                    await self._try_a_picture()
                    self._configuration.change(**self._chosen)
                    return True
            if not await self._dialog.confirm("Try again?"):
                break
        return False

    def _take(self, name: str, value: str) -> bool:
        try:
            self._configuration.trying(**{name: value})
        except SetupError as error:
            self._dialog.report(Finding.of("settings", error))
            return False
        self._chosen[name] = value
        return True

    async def _ask_server(self) -> bool:
        if not self._provider.hosted:
            known = self._settings.openai_url or ""
            while (url := await self._dialog.ask("Address", known)) != known:
                if self._take("openai_url", url):
                    if self._settings.openai_url != known:
                        self._chosen["openai_key"] = ""  # a key is shown only to the server that it is for
                    break
            if not url:
                return False
        without = "go back" if self._provider.hosted else "use none"
        question = f"API key (hidden; Enter to {'keep it' if self._settings.openai_key else without})"
        while (key := await self._dialog.ask(question, hidden=True)) and not self._take("openai_key", key):
            pass
        return bool(self._settings.openai_key) or not self._provider.hosted

    async def _list(self) -> list[str]:
        try:
            with self._dialog.busy("Asking the server for its models..."):
                return await list_models(self._settings)
        except ModelError as error:
            # Some servers answer questions, yet keep no list or will not show it.
            if str(error).startswith("HTTP 401"):
                if (
                    "HTTP 401"
                    in (await check_answer(self._settings.model_copy(update={"model": "any"}))).summary
                ):
                    raise
            elif not str(error).startswith("HTTP") and error.reason != "bad_output":
                raise
            return []

    async def _ask_model(self, models: list[str]) -> None:
        chatting = [name for name in models if default_model([name])]
        likely = [self._settings.model, default_model(chatting)]
        default = next((name for name in likely if name and (name in models or not models)), "")
        default = (self._again and self._settings.model) or default
        shown = sorted(chatting, key=lambda name: (name != default, name))
        self._dialog.say("Which model?" if shown else "The server lists no chat model. Type the name of one.")
        while True:
            self._dialog.menu(shown[:FEW_MODELS])
            if len(shown) > FEW_MODELS:
                self._dialog.say(f"...and {len(shown) - FEW_MODELS} more. Type part of a name to search.")
            answer = await self._dialog.ask("Number or name" if shown else "Name", default)
            name = {str(number): name for number, name in enumerate(shown[:FEW_MODELS], 1)}.get(
                answer, answer
            )
            matches = [one for one in chatting if name.lower() in one.lower()]
            if name != default and name not in models and matches:
                shown = matches
            elif name and (name == self._settings.model or self._take("model", name)):
                return

    async def _ask_context(self) -> None:
        before = self._before
        same = self._settings.openai_url == before.openai_url
        if told := await told_context(self._settings, self._settings.model or ""):
            self._dialog.say(f"It reads {told:,} tokens at once. {self._provider.context_advice}".strip())
        if told or self._provider.hosted:  # the running bot asks the server too
            if not same:
                self._chosen["context_tokens"] = ""
            return
        known = same and "context_tokens" in before.model_fields_set
        usual = self._provider.context_tokens
        self._dialog.say(
            "How many tokens can the model read at once? If you are unsure, keep the suggestion."
        )
        while True:
            size = await self._dialog.ask("Context size", str(before.context_tokens if known else usual))
            if self._take("context_tokens", size.replace(",", "")):
                return

    async def _try_a_picture(self) -> None:
        settings = self._settings
        if settings.vision_model not in (None, self._before.model):  # the operator chose another for that
            return
        with self._dialog.busy("Showing it a picture..."):
            sees = await sees_pictures(settings)
        self._dialog.say(
            "It sees pictures, so people can send it some." if sees else "It does not see pictures."
        )
        self._chosen["vision_model"] = (settings.model or "") if sees else ""

    def _drop_missing(self, models: list[str]) -> None:
        settings = self._settings
        if settings.openai_url == self._before.openai_url:
            return
        for name in _OTHER_MODELS:
            model = getattr(settings, name)
            if model and model not in models and not (name == "fallback_model" and settings.fallback_url):
                self._dialog.say(f"This server does not list {model}, so {VARIABLES[name]} is emptied.")
                self._chosen[name] = ""
