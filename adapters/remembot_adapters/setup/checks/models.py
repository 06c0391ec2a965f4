"""Asks each model for the things that the bot will ask of it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from remembot.models.chat import ChatModel, open_models
from remembot.models.connection import as_failures, connect, not_the_api
from remembot.models.errors import ModelError
from remembot.models.failure import Failure
from remembot.settings import Settings
from remembot_adapters.setup.checks import Finding

_LISTING_SECONDS = 15
_GREEN_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAsA"
    "BDv5NiAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC"
)
_CLOCK = {
    "name": "get_time",
    "description": "Gives the present time in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


class _Capital(BaseModel):
    city: str


async def list_models(settings: Settings) -> dict[str, int | None]:
    """Each model's name, with its context size if the server tells it. Raises ModelError."""
    async with connect(settings.openai_url, settings.openai_key, _LISTING_SECONDS) as client:
        try:
            with as_failures():
                listing = cast(Any, await client.get("/models", cast_to=object))
            return {
                name: size if isinstance(size := model.get("max_model_len"), int) else None
                for model in listing["data"] or ()
                if (name := str(model["id"])).isprintable()
            }
        except Failure as failure:
            error = failure.public()
        except (LookupError, TypeError):
            error = not_the_api().public()
    raise error  # outside the handler, to leave the provider's text behind


def explain(check: str, error: ModelError) -> Finding:
    cause, _, fix = str(error).partition("; ")
    fix = fix or "try again, and choose another model if it keeps happening"
    return Finding(check, "failed", f"{cause[0].upper()}{cause[1:]}.", f"{fix[0].upper()}{fix[1:]}.")


async def check_answer(settings: Settings) -> Finding:
    """The one short request that setup makes."""
    async with _alone(settings) as model:
        return await _answers("model", model)


async def check_models(settings: Settings) -> AsyncIterator[Finding]:
    if not (settings.openai_url or settings.openai_key):
        summary = "No model server is set, so questions get search results."
        yield Finding("model", "warning", summary, "Run `remembot setup` and choose a provider.")
        return
    apart = settings.memory_model not in (None, settings.model)
    async with _alone(settings) as model:
        yield (answer := await _answers("model", model))
        if answer.status == "ok":
            yield await _streams(model)
            yield await _calls_tools(model)
            if not apart:
                yield await _writes_json("model JSON", model)
    if apart:
        async with _alone(settings, model=settings.memory_model) as model:
            yield await _writes_json("memory model", model)
    if settings.fallback_model or settings.fallback_url:
        server = {"openai_url": settings.fallback_url, "openai_key": settings.fallback_key}
        elsewhere = server if settings.fallback_url else {}
        async with _alone(settings, model=settings.fallback_model, **elsewhere) as model:
            yield await _answers("fallback model", model)
    if settings.vision_model:
        async with _alone(settings, model=settings.vision_model) as model:
            yield await _sees(model)


@asynccontextmanager
async def _alone(settings: Settings, **changes: object) -> AsyncIterator[ChatModel]:
    """With no fallback, which would hide a failure."""
    others = dict.fromkeys(["fallback_model", "fallback_url", "memory_model", "vision_model"])
    async with open_models(settings.model_copy(update=others | changes)) as models:
        assert models.answering
        yield models.answering


async def _answers(check: str, model: ChatModel) -> Finding:
    try:
        reply = await model.answer([HumanMessage("Reply with the word OK.")])
    except ModelError as error:
        return explain(check, error)
    return Finding(check, "ok", f"{reply.response_metadata['model_name']} answers.")


async def _streams(model: ChatModel) -> Finding:
    check = "model streaming"
    drafts: list[str] = []
    try:
        await model.answer([HumanMessage("Count from one to twenty, in words.")], on_text=drafts.append)
    except ModelError as error:
        return explain(check, error)
    if len(drafts) > 1:
        return Finding(check, "ok", "Text arrives as it is written.")
    fix = "Turn streaming on at the server, or in the proxy before it."
    return Finding(
        check, "warning", "A reply arrives in one piece, so people see nothing until its end.", fix
    )


async def _calls_tools(model: ChatModel) -> Finding:
    check = "model tools"
    try:
        reply = await model.answer([HumanMessage("Use the tool to get the time in Lima.")], tools=[_CLOCK])
    except ModelError as error:
        return explain(check, error)
    if any(call["name"] == _CLOCK["name"] for call in reply.tool_calls):
        return Finding(check, "ok", "It calls tools.")
    return Finding(
        check,
        "warning",
        "It called no tool, so it cannot search further than what each turn recalls.",
        "Choose a model with tool calling. llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice.",
    )


async def _writes_json(check: str, model: ChatModel) -> Finding:
    try:
        await model.structured([HumanMessage("Give the capital of Peru, as JSON.")], _Capital)
    except ModelError as error:
        return explain(check, error)
    return Finding(check, "ok", "It writes the JSON that long-term memory needs.")


async def _sees(model: ChatModel) -> Finding:
    check = "vision model"
    picture = {"type": "image_url", "image_url": {"url": _GREEN_SQUARE}}
    question = {"type": "text", "text": "What colour is this picture? Answer in one English word."}
    try:
        reply = await model.answer([HumanMessage([question, picture])])
    except ModelError as error:
        return explain(check, error)
    if "green" in reply.text.lower():
        return Finding(check, "ok", "It sees pictures.")
    fix = "Set REMEMBOT_VISION_MODEL to a model that takes pictures."
    return Finding(check, "warning", "It did not name the colour of a plain picture.", fix)
