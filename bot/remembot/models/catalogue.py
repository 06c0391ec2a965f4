"""What a server says about its models. Each kind of server says it in a place of its own, if at all."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import openai

from remembot.models.connection import as_failures, not_the_api
from remembot.models.errors import Failure

FEW_MODELS = 12
# What Ollama gives a model on most machines. It tells the real figure only while the model is loaded.
OLLAMA_CONTEXT = 4096
_SIZE_FIELDS = ("loaded_context_length", "max_model_len", "context_length", "context_window", "n_ctx")
_SECONDS = 3


class Context(NamedTuple):
    tokens: int
    truncates: bool = False
    """The server drops what does not fit, and says nothing."""
    guessed: bool = False


async def listed_models(client: openai.AsyncOpenAI, seconds: float = 15) -> dict[str, int | None]:
    """Each one's name, with its context size if the list has it."""
    listing = await _get(client, "/models", seconds)
    try:
        return {
            name: _size(model) for model in listing["data"] or () if (name := str(model["id"])).isprintable()
        }
    except (AttributeError, LookupError, TypeError):
        raise not_the_api() from None


def default_model(names: list[str]) -> str | None:
    """OpenAI's newest mini model, or the first of a short list. From a catalogue, a guess could be costly."""
    if minis := [name for name in names if re.fullmatch(r"gpt-\d+(\.\d+)?-mini", name)]:
        return max(minis, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    chatting = [
        name for name in names if not (re.search(r"embed|rerank|minilm|bge-", name.lower()) or hears(name))
    ]
    return chatting[0] if 0 < len(chatting) <= FEW_MODELS else None


def hears(name: str) -> bool:
    return bool(re.search("whisper|transcribe", name.lower()))


async def context_of(client: openai.AsyncOpenAI, name: str) -> Context | None:
    root = str(client.base_url).rstrip("/").removesuffix("/v1")
    for ask in (_in_the_list, _of_ollama, _of_llama_cpp, _of_lm_studio):
        with suppress(Failure, AttributeError, LookupError, TypeError):
            if context := await ask(client, root, name):
                return context
    return None


async def _in_the_list(client: openai.AsyncOpenAI, _root: str, name: str) -> Context | None:
    models = await listed_models(client, _SECONDS)
    size = (
        next(iter(models.values())) if len(models) == 1 else models.get(name)
    )  # a lone model takes any name
    return Context(size) if size else None


async def _of_ollama(client: openai.AsyncOpenAI, root: str, name: str) -> Context | None:
    loaded = (await _get(client, f"{root}/api/ps"))["models"] or ()
    if name.endswith("cloud"):
        return None
    size = next((_size(model) for model in loaded if model["name"] in (name, f"{name}:latest")), None)
    return Context(size or OLLAMA_CONTEXT, truncates=True, guessed=not size)


async def _of_llama_cpp(client: openai.AsyncOpenAI, root: str, _name: str) -> Context | None:
    size = _size((await _get(client, f"{root}/props"))["default_generation_settings"])
    return Context(size) if size else None


async def _of_lm_studio(client: openai.AsyncOpenAI, root: str, name: str) -> Context | None:
    models = (await _get(client, f"{root}/api/v0/models"))["data"]
    return next((Context(size) for model in models if model["id"] == name and (size := _size(model))), None)


def _size(about: dict[str, Any]) -> int | None:
    sizes = map((about | (about.get("meta") or {})).get, _SIZE_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


async def _get(client: openai.AsyncOpenAI, path: str, seconds: float = _SECONDS) -> Any:
    with as_failures():
        return await client.get(path, cast_to=object, options={"timeout": seconds})
