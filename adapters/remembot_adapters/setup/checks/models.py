"""Asks each model for the things that the bot will ask of it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from remembot.base.settings import Settings
from remembot.models.catalogue import context_of, listed_models
from remembot.models.chat import ChatModel, open_models, reply_tokens
from remembot.models.connection import connect
from remembot.models.errors import Failure, ModelError
from remembot_adapters.shared.findings import Finding

_LISTING_SECONDS = 15
_ROOM_FOR_MEMORY = 4000
_MORE_CONTEXT = (
    "Start the server with a larger context: OLLAMA_CONTEXT_LENGTH=16384, or -c 16384 for llama.cpp."
)
_BETTER_SERVER = "See docs/running/models.md for the server's options, or choose another model."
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


async def list_models(settings: Settings) -> list[str]:
    """Raises ModelError."""
    async with connect(settings.openai_url, settings.openai_key, _LISTING_SECONDS) as client:
        try:
            return list(await listed_models(client))
        except Failure as failure:
            error = failure.public()
    raise error  # outside the handler, to leave the provider's text behind


async def told_context(settings: Settings, name: str) -> int | None:
    async with connect(settings.openai_url, settings.openai_key, _LISTING_SECONDS) as client:
        context = await context_of(client, name)
    return context.tokens if context and not context.guessed else None


async def sees_pictures(settings: Settings) -> bool:
    async with _alone(settings) as model:
        return (await _sees(model)).status == "ok"


def explain(check: str, error: ModelError) -> Finding:
    cause, _, fix = str(error).partition("; ")
    fix = fix or "try again, and choose another model if it keeps happening"
    return Finding(check, "failed", f"{cause[0].upper()}{cause[1:]}.", f"{fix[0].upper()}{fix[1:]}.")


async def check_answer(settings: Settings) -> Finding:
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
            yield await _has_room(settings, model)
            for loss in model.losses:
                yield Finding("model", "warning", f"The server refused a request, so {loss}.", _BETTER_SERVER)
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
        # With a listener, it also shows whether later replies can be streamed.
        reply = await model.answer([HumanMessage("Reply with the word OK.")], on_text=lambda _: None)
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
        reply = await model.answer(
            [HumanMessage("Use the tool to get the time in Lima.")],
            tools=[{"type": "function", "function": _CLOCK}],
        )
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


async def _has_room(settings: Settings, model: ChatModel) -> Finding:
    room = await model.prompt_tokens()
    if room >= _ROOM_FOR_MEMORY:
        return Finding("model context", "ok", f"A prompt may have {room:,} tokens.")
    limited_here = room == settings.context_tokens - reply_tokens(settings.context_tokens)
    fix = "Raise REMEMBOT_CONTEXT_TOKENS if the model allows." if limited_here else _MORE_CONTEXT
    return Finding(
        "model context", "warning", f"A prompt may have only {room:,} tokens, so little is recalled.", fix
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
