"""A newcomer's machine: an empty folder, no settings, and stand-ins at every address that the bot may use."""

import logging
import os
from dataclasses import replace

import pytest

from remembot.models import connection
from remembot.models.local_embedder import MINILM, LocalEmbedder
from remembot_adapters.setup import model_step, providers
from tests.harness import _loaded_once
from tests.standins.model import Status, ToolCall, prompt_of


def capable(body):
    if "tools" in body:
        return ToolCall("get_time", {"city": "Lima"})
    if "response_format" in body:
        return '{"city": "Lima"}'
    return "Green." if "colour" in prompt_of(body) else "One, two, three, four."


@pytest.fixture
def environment(tmp_path, model, telegram, discord):
    own = ("REMEMBOT_", "OPENAI_", "TELEGRAM_", "DISCORD_")
    addresses = {
        name: url for name, url in (telegram.environment | discord.environment).items() if "URL" in name
    }
    model.answer = model.background = capable
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | addresses | {"REMEMBOT_DATA_DIR": str(tmp_path / "data"), "REMEMBOT_HTTP_PORT": "0"}


@pytest.fixture
def here(environment, tmp_path, model, monkeypatch):
    """That machine in this process, where only the English embedder can be had. Gives the path of `.env`."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(connection, "OPENAI_URL", model.url)
    local = tuple(
        replace(one, url=one.url and f"{model.url}/{number}")
        for number, one in enumerate(providers.PROVIDERS)
    )
    for module in (providers, model_step):
        monkeypatch.setattr(module, "PROVIDERS", local)
    monkeypatch.setattr(LocalEmbedder, "_fetch", _english_only)
    monkeypatch.setattr(logging.root, "handlers", [])
    levels = {log: log.level for log in map(logging.getLogger, ["remembot", "remembot_adapters"])}
    yield tmp_path / ".env"
    for log, level in levels.items():
        log.setLevel(level)


def _english_only(embedder):
    if embedder.name != MINILM:
        raise ConnectionError
    return _loaded_once(MINILM)


@pytest.fixture
def keyed(model):
    """The model then takes only the key sk-right."""
    model.answer = lambda body: capable(body) if model.keys[-1] == "Bearer sk-right" else Status(401)
