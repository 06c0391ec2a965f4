"""The models that answer and that do background work. docs/running/models.md describes their behaviour."""

from __future__ import annotations

import asyncio
import importlib
import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import SecretStr

from remembot.base.condition import Condition
from remembot.base.settings import Settings
from remembot.models.errors import ContextOverflow, Failure, ModelError
from remembot.models.screening import Screen
from remembot.models.structured import Shape, parse

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

    from remembot.db.pool import Pool
    from remembot.models.endpoint import Endpoint

log = logging.getLogger(__name__)

Result = TypeVar("Result")

RETRY_PAUSES = (0.4, 1.6)
RETRY_SECONDS = 24
MAX_REPLY_TOKENS = 4096
HOSTED_SILENCE, LOCAL_SILENCE = 90, 300
SILENCES_PER_REQUEST = 6  # keep-alives break a silence, so a request needs a limit of its own


def reply_tokens(context_tokens: int) -> int:
    return min(context_tokens // 4, MAX_REPLY_TOKENS)


class _Misshapen(Failure):
    """The server works, but this reply is not the JSON asked for."""


class LazyEndpoint:
    """Opened at its first call: the client libraries take over a second to import, and many commands need none."""

    def __init__(self, name: str | None, open: Callable[[], Awaitable[Endpoint]]) -> None:
        self._name = name
        self._open = open
        self._opening = asyncio.Lock()
        self._endpoint: Endpoint | None = None
        self.condition = Condition()

    @property
    def name(self) -> str | None:
        return self._endpoint.name if self._endpoint else self._name

    @property
    def losses(self) -> list[str]:
        return self._endpoint.losses if self._endpoint else []

    async def opened(self) -> Endpoint:
        async with self._opening:
            self._endpoint = self._endpoint or await self._open()
        return self._endpoint


class ChatModel:
    """Each call returns a usable result or raises ModelError."""

    def __init__(
        self,
        endpoints: Sequence[LazyEndpoint],
        context_tokens: int,
        on_tokens: Callable[[int], None] | None = None,
    ) -> None:
        self._endpoints = endpoints
        self._context_tokens = context_tokens
        self.first = endpoints[0]
        self._on_tokens = on_tokens
        self.screen = Screen(self._refuses)

    @property
    def losses(self) -> list[str]:
        """What its server's refusals have cost."""
        return self._endpoints[0].losses

    async def prompt_tokens(self) -> int:
        """How long a prompt may be. The first call also opens the client and asks the server."""
        context = self._context_tokens
        with suppress(Failure):  # the request that follows will meet it again
            context = await (await self._endpoints[0].opened()).context_tokens()
        return context - reply_tokens(context)

    async def answer(
        self,
        messages: Sequence[BaseMessage],
        *,
        tools: Sequence[dict[str, Any]] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> AIMessage:
        """`on_text` gets all the visible text so far, which starts over if the call is retried."""
        return self._counted(
            await self._persist(lambda endpoint: endpoint.ask(messages, tools=tools, on_text=on_text))
        )

    async def structured(self, messages: Sequence[BaseMessage], schema: type[Shape]) -> Shape:
        async def attempt(endpoint: Endpoint) -> Shape:
            message = self._counted(await endpoint.ask(messages, shape=schema))
            if message.response_metadata["finish_reason"] == "length":
                raise _Misshapen("bad_output", "the JSON ran past the length limit", transient=False)
            if (result := parse(message.text, schema)) is None:
                summary = "the reply is not the JSON asked for; try a stronger REMEMBOT_MEMORY_MODEL"
                raise _Misshapen("bad_output", summary, transient=False)
            return result

        return await self._persist(attempt)

    async def _refuses(self, text: str) -> bool:
        from langchain_core.messages import HumanMessage

        try:
            await self._persist(lambda endpoint: endpoint.ask([HumanMessage(text)], briefly=True))
        except ModelError as error:
            if error.reason != "filtered" and not isinstance(error, ContextOverflow):
                raise
            return True  # what is too long gets halved in the same way
        return False

    def _counted(self, message: AIMessage) -> AIMessage:
        if self._on_tokens and message.usage_metadata:
            self._on_tokens(message.usage_metadata["total_tokens"])
        return message

    async def _persist(self, attempt: Callable[[Endpoint], Awaitable[Result]]) -> Result:
        began = time.monotonic()
        errors = []
        for number, endpoint in enumerate(self._endpoints, 1):
            deadline = began + RETRY_SECONDS * number / len(self._endpoints)
            try:
                result = await _retrying(attempt, await endpoint.opened(), deadline)
                endpoint.condition.worked()
                return result
            except Failure as failure:
                if failure.reason != "filtered" and not isinstance(failure, _Misshapen):
                    endpoint.condition.failed(str(failure))
                log.warning("Model %s failed: %s", endpoint.name or "server", failure)
                errors.append(failure.public())
            if isinstance(errors[-1], ContextOverflow):
                raise errors[-1]
        # Raised outside the handler, where no context comes along to carry the provider's text.
        raise errors[0]


async def _retrying(
    attempt: Callable[[Endpoint], Awaitable[Result]], endpoint: Endpoint, deadline: float
) -> Result:
    for usual_pause in RETRY_PAUSES:
        began = time.monotonic()
        try:
            return await attempt(endpoint)
        except Failure as failure:
            now = time.monotonic()
            pause = failure.retry_after + usual_pause * random.uniform(0.5, 1)
            # A running attempt may be a slow model at work, so the deadline only stops a new one.
            if not failure.transient or now + pause + (now - began) > deadline:
                raise
        await asyncio.sleep(pause)
    return await attempt(endpoint)


@dataclass(frozen=True)
class Models:
    answering: ChatModel | None
    background: ChatModel | None
    vision: ChatModel | None = None
    by_role: Mapping[str, ChatModel] = field(default_factory=dict)
    """Each model alone, with no fallback, under the name by which the operator sees its condition."""


@asynccontextmanager
async def open_models(
    settings: Settings, on_tokens: Callable[[int], None] | None = None, pool: Pool | None = None
) -> AsyncIterator[Models]:
    if not (settings.openai_url or settings.openai_key):
        if settings.model or settings.memory_model:
            log.warning("A model is named but no server: set OPENAI_API_KEY or OPENAI_BASE_URL")
        yield Models(None, None)
        return

    async with AsyncExitStack() as clients:

        def endpoint(name: str | None, url: str | None, key: SecretStr | None) -> LazyEndpoint:
            return LazyEndpoint(name, partial(open_endpoint, name, url, key))

        async def open_endpoint(name: str | None, url: str | None, key: SecretStr | None) -> Endpoint:
            await asyncio.to_thread(importlib.import_module, "remembot.models.endpoint")
            from remembot.models.connection import connect
            from remembot.models.endpoint import Endpoint
            from remembot.models.habits import ReasoningHabit

            local = url is not None and url.startswith("http://")
            silence = settings.model_timeout or (LOCAL_SILENCE if local else HOSTED_SILENCE)
            client = await clients.enter_async_context(connect(url, key, silence))
            return Endpoint(
                client,
                name,
                seconds=silence * SILENCES_PER_REQUEST,
                context_tokens=settings.context_tokens,
                habit=ReasoningHabit(pool, certain=settings.model_thinks_first),
            )

        server = settings.openai_url, settings.openai_key
        answering = background = endpoint(settings.model, *server)
        if settings.memory_model and settings.memory_model != settings.model:
            background = endpoint(settings.memory_model, *server)
        fallbacks = []
        if settings.fallback_url:
            fallbacks = [endpoint(settings.fallback_model, settings.fallback_url, settings.fallback_key)]
        elif settings.fallback_model:
            fallbacks = [endpoint(settings.fallback_model, *server)]
        vision = settings.vision_model and endpoint(settings.vision_model, *server)
        roles = {
            "model": answering,
            "memory model": background is not answering and background,
            "vision model": vision,
            "fallback model": fallbacks and fallbacks[0],
        }
        yield Models(
            ChatModel([answering, *fallbacks], settings.context_tokens, on_tokens),
            ChatModel([background, *fallbacks], settings.context_tokens, on_tokens),
            ChatModel([vision], settings.context_tokens, on_tokens) if vision else None,
            {role: ChatModel([it], settings.context_tokens, on_tokens) for role, it in roles.items() if it},
        )
