"""One model on one server."""

import asyncio
import json
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import cast

import openai
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, SecretStr
from pydantic_core import to_json

from remembot.models.connection import as_failures, not_the_api
from remembot.models.dialect import Dialect, Json
from remembot.models.events import read_events
from remembot.models.failure import Failure
from remembot.models.reply import Reply
from remembot.models.structured import cleaned, parse

log = logging.getLogger(__name__)

REASONING_TOKENS = 12_000
# A refusal may have been about one request, and servers are upgraded, so what was learned expires.
DIALECT_SECONDS = 3600
FEW_MODELS = 12


class CompatibleChatOpenAI(ChatOpenAI):
    """ChatOpenAI with the stream left to the caller, as plain dicts.

    Its own `astream` builds several pydantic objects for each chunk, drops the reasoning fields, and
    renames `max_tokens` to a parameter that Ollama and DeepSeek ignore.
    """

    def encode(self, messages: Sequence[BaseMessage]) -> list[Json]:
        return cast(list[Json], cleaned(self._get_request_payload(messages)["messages"]))

    def decode(self, completion: Json) -> AIMessage:
        message = cast(AIMessage, self._create_chat_result(completion).generations[0].message)
        message.response_metadata["finish_reason"] = completion["choices"][0]["finish_reason"]
        message.response_metadata["model_name"] = completion["model"]
        return message

    async def send(self, body: Json, on_chunk: Callable[[object], None]) -> None:
        stream = await self.root_async_client.post(
            "/chat/completions",
            content=to_json(body),
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with aclosing(stream.response) as response:
            if response.headers.get("content-type", "").startswith(("application/json", "text/html")):
                on_chunk(json.loads(await response.aread()))
            else:
                await read_events(response.aiter_bytes(), on_chunk)


class Endpoint:
    def __init__(
        self, client: openai.AsyncOpenAI, name: str | None, *, seconds: float, thinks_first: bool
    ) -> None:
        """Without a `name`, the server is asked for one on first use. `seconds` bounds a whole request."""
        self.name = name
        self._client = client
        self._seconds = seconds
        self._always_thinks_first = self._thinks_first = thinks_first
        self._chat = CompatibleChatOpenAI(
            model=name or "",
            api_key=SecretStr(client.api_key),
            root_async_client=client,
            async_client=client.chat.completions,
            use_responses_api=False,
        )
        at_openai = client.base_url.host.endswith(("api.openai.com", ".openai.azure.com"))
        self._first_dialect = Dialect("max_completion_tokens" if at_openai else "max_tokens")
        self._dialect = self._first_dialect
        self._dialect_expires = 0.0

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        reply_tokens: int,
        *,
        tools: Sequence[Json] = (),
        shape: type[BaseModel] | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> AIMessage:
        """Rephrases the request until the server accepts it, and remembers what worked."""
        self.name = self.name or await self._choose_model()
        encoded = self._chat.encode(messages)
        tools = [convert_to_openai_tool(tool) for tool in tools]
        if time.monotonic() > self._dialect_expires:
            self._dialect = self._first_dialect
        dialect = known = self._dialect
        may_reason_longer = not dialect.reasoning_tokens
        while True:
            body = {"model": self.name} | dialect.request(encoded, tools, shape, reply_tokens)
            try:
                reply = await self._receive(body, on_text)
            except Failure as failure:
                if dialect.reasoning_tokens and (failure.overflow or failure.malformed):
                    dialect, may_reason_longer = replace(dialect, reasoning_tokens=0), False
                elif simpler := dialect.conceding(failure, body):
                    dialect = simpler
                else:
                    raise
                continue
            if reply.starved_by_reasoning and may_reason_longer:
                dialect, may_reason_longer = replace(dialect, reasoning_tokens=REASONING_TOKENS), False
                continue
            message = self._chat.decode(reply.completion(body))
            finished = reply.finish_reason != "length"
            if shape and finished and not dialect.shape_in_prompt and parse(message.text, shape) is None:
                # Some servers accept a schema and ignore it.
                dialect = replace(dialect, shape_in_prompt=True)
                continue
            if dialect != known:
                self._remember(dialect)
            return message

    def _remember(self, dialect: Dialect) -> None:
        if dialect != self._dialect:
            usual = vars(self._first_dialect)
            changes = [f"{key}={value}" for key, value in vars(dialect).items() if value != usual[key]]
            log.info("Adapted to model %s: %s", self.name, ", ".join(changes) or "as at first")
        self._dialect, self._dialect_expires = dialect, time.monotonic() + DIALECT_SECONDS

    async def _receive(self, body: Json, on_text: Callable[[str], None] | None) -> Reply:
        reply = Reply(self._thinks_first)
        shown = ""

        def on_chunk(chunk: object) -> None:
            nonlocal shown
            reply.add(chunk)
            if on_text and reply.text.visible != shown:
                shown = reply.text.visible
                on_text(shown)

        with as_failures():
            async with asyncio.timeout(self._seconds):
                await self._chat.send(body, on_chunk)
        if reply.text.closed_unopened and not self._thinks_first:
            log.warning("Model %s reasons with no opening tag: set REMEMBOT_MODEL_THINKS_FIRST=on", self.name)
        if reply.finish_reason == "stop" or reply.text.closed_unopened:
            # Unlearned as readily, or one reply that merely printed the tag would end streaming for everyone.
            self._thinks_first = self._always_thinks_first or reply.text.closed_unopened
        return reply

    async def _choose_model(self) -> str:
        with as_failures():
            listing = await self._client.get("/models", cast_to=object, options={"timeout": 10})
        try:
            names = [str(model["id"]) for model in cast(Json, listing)["data"] or ()]
        except (LookupError, TypeError):
            raise not_the_api() from None
        name = default_model(names)
        if name is None:
            summary = f"no obvious choice among the server's {len(names)} models; set REMEMBOT_MODEL"
            raise Failure("refused", summary, transient=False)
        log.info("REMEMBOT_MODEL is not set: using %s", name)
        return name


def default_model(names: list[str]) -> str | None:
    """OpenAI's newest mini model, or the first of a short list. From a catalogue, a guess could be costly."""
    if minis := [name for name in names if re.fullmatch(r"gpt-\d+(\.\d+)?-mini", name)]:
        return max(minis, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    chatting = [name for name in names if not re.search(r"embed|rerank|minilm|bge-|whisper", name.lower())]
    return chatting[0] if 0 < len(chatting) <= FEW_MODELS else None
