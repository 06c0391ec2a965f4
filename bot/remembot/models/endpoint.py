"""One model on one server."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

import httpx2
import openai
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, SecretStr
from pydantic_core import to_json

from remembot.models.catalogue import Context, context_of, default_model, listed_models
from remembot.models.chat import reply_tokens
from remembot.models.completion import SENT_BACK, Completion, prompt_tokens
from remembot.models.connection import as_failures
from remembot.models.dialect import Dialect, Json
from remembot.models.errors import Failure, filtered, refusal
from remembot.models.habits import ReasoningHabit
from remembot.models.markers import disarm
from remembot.models.structured import cleaned, parse
from remembot.models.written_calls import before_any_call

log = logging.getLogger(__name__)

REASONING_TOKENS = 12_000
# Servers are upgraded and restarted with other options, so what was learned expires.
DIALECT_SECONDS = 3600
CONTEXT_SECONDS = 600

_DONE = object()
_DRAINING_SECONDS = 0.2
_PROBE_TOKENS = 16
_HARMLESS = [
    {"role": role, "content": text}
    for role, text in (
        ("system", "Be brief."),
        ("user", "Hello."),
        ("assistant", "Hello!"),
        ("user", "Say OK, as JSON."),
    )
]


@dataclass(frozen=True)
class _Question:
    messages: list[Json]
    reply_tokens: int
    tools: Sequence[Json]
    shape: type[BaseModel] | None

    @property
    def has_results(self) -> bool:
        return any(message["role"] == "tool" for message in self.messages)

    @property
    def has_images(self) -> bool:
        return any(isinstance(message.get("content"), list) for message in self.messages)


class Endpoint:
    def __init__(
        self,
        client: openai.AsyncOpenAI,
        name: str | None,
        *,
        seconds: float,
        context_tokens: int,
        habit: ReasoningHabit,
    ) -> None:
        """Without a `name`, the server is asked for one on first use. `seconds` bounds a whole request."""
        self.name = name
        self._client = client
        self._seconds = seconds
        self._habit = habit
        self._chat = ChatOpenAI(
            model=name or "",
            api_key=SecretStr(client.api_key),
            root_async_client=client,
            async_client=client.chat.completions,
            use_responses_api=False,
            stream_chunk_timeout=None,  # the client has REMEMBOT_MODEL_TIMEOUT
        )
        self._at_openai = client.base_url.host.endswith(("api.openai.com", ".openai.azure.com"))
        self._first_dialect = Dialect("max_completion_tokens" if self._at_openai else "max_tokens")
        self._dialect = self._first_dialect
        self._dialect_expires = 0.0
        self._most_tokens = context_tokens
        self._context = Context(context_tokens)
        self._context_expires = 0.0
        self._asking = asyncio.Lock()

    @property
    def losses(self) -> list[str]:
        return self._dialect.losses

    async def context_tokens(self) -> int:
        """The setting, or what the server says if that is less."""
        async with self._asking:
            self.name = self.name or await self._choose_model()
            if time.monotonic() > self._context_expires and not self._at_openai:
                told = await context_of(self._client, self.name) or self._context
                if told.guessed and self._context.truncates:  # it has merely been unloaded
                    told = told._replace(tokens=self._context.tokens)
                if told.tokens < self._most_tokens and told.tokens != self._context.tokens:
                    log.info(
                        "Model %s reads %d tokens at once, so prompts are kept to that",
                        self.name,
                        told.tokens,
                    )
                self._context, self._context_expires = told, time.monotonic() + CONTEXT_SECONDS
        return min(self._context.tokens, self._most_tokens)

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        *,
        tools: Sequence[Json] = (),
        shape: type[BaseModel] | None = None,
        on_text: Callable[[str], None] | None = None,
        briefly: bool = False,
    ) -> AIMessage:
        """Rephrases the request until the server accepts it, and remembers what worked."""
        context = await self.context_tokens()
        length = _PROBE_TOKENS if briefly else reply_tokens(context)
        question = _Question(self._encoded(messages), length, tools, shape)
        names = {tool["function"]["name"] for tool in tools} | _tools_called(messages)
        if time.monotonic() > self._dialect_expires:
            self._dialect = self._first_dialect
        dialect = known = self._dialect
        may_reason_longer = not (dialect.reasoning_tokens or briefly)
        while True:
            body = self._body(dialect, question)
            if self._context.truncates and prompt_tokens(body) > self._context.tokens:
                raise refusal(413, "")
            try:
                reply = await self._receive(body, question, on_text)
            except Failure as failure:
                if (
                    dialect.reasoning_tokens
                    and (failure.overflow or failure.malformed)
                    and failure.reason != "filtered"
                ):
                    dialect, may_reason_longer = replace(dialect, reasoning_tokens=0), False
                else:
                    dialect = await self._mended(dialect, question, failure)
                continue
            if briefly:
                return AIMessage("")
            if reply.starved_by_reasoning and may_reason_longer:
                dialect, may_reason_longer = replace(dialect, reasoning_tokens=REASONING_TOKENS), False
                continue
            # After a tool, it may have said all that it had to beside the call.
            message = reply.message(body, names, may_be_empty=question.has_results)
            finished = reply.finish_reason != "length"
            if shape and finished and not dialect.shape_in_prompt and parse(message.text, shape) is None:
                # Some servers accept a schema and ignore it.
                dialect = replace(dialect, shape_in_prompt=True)
                continue
            if dialect != known:
                self._remember(dialect)
            return message

    def _encoded(self, messages: Sequence[BaseMessage]) -> list[Json]:
        encoded: list[Json] = disarm(cleaned(convert_to_openai_messages(messages)))
        for message, raw in zip(messages, encoded, strict=True):
            model, reasoning, signatures = message.additional_kwargs.get(SENT_BACK, (None, {}, {}))
            if model == self.name:
                raw |= cleaned(reasoning)
                for call in raw.get("tool_calls", ()):
                    call |= {"extra_content": signatures[call["id"]]} if call["id"] in signatures else {}
        return encoded

    def _body(self, dialect: Dialect, question: _Question) -> Json:
        request = dialect.request(question.messages, question.tools, question.shape, question.reply_tokens)
        return {"model": self.name} | request

    async def _mended(self, dialect: Dialect, question: _Question, failure: Failure) -> Dialect:
        """Nothing is given up unless a harmless request is refused too. If that passes, the fault is in what was said."""
        if not failure.may_be_about_form:
            raise failure
        body = self._body(dialect, question)
        if adjusted := dialect.adjusted(failure, body):
            return adjusted
        if not failure.malformed and not dialect.conceding(failure, body):
            raise failure
        harmless, simpler = replace(question, messages=_HARMLESS, reply_tokens=_PROBE_TOKENS), dialect
        while True:
            try:
                await self._receive(body := self._body(simpler, harmless), harmless, None)
                break
            except Failure as again:
                step = simpler.adjusted(again, body) or simpler.conceding(again, body)
                if not (again.may_be_about_form and step):
                    raise
                simpler = step
        if simpler != dialect:
            return simpler
        if question.has_results and dialect.tools and dialect.tool_role:
            return replace(dialect, tool_role=False)
        # Not every filter says what it is.
        blames_the_length = "tokens" in failure.detail
        raise (
            filtered(failure.status)
            if failure.malformed and not (question.has_images or blames_the_length)
            else failure
        )

    def _remember(self, dialect: Dialect) -> None:
        if new := [loss for loss in dialect.losses if loss not in self._dialect.losses]:
            log.warning("Model %s refused a request, so for an hour %s", self.name, " and ".join(new))
        elif dialect != self._dialect:
            usual = vars(self._first_dialect)
            changes = [f"{key}={value}" for key, value in vars(dialect).items() if value != usual[key]]
            log.info("Adapted to model %s: %s", self.name, ", ".join(changes) or "as at first")
        self._dialect, self._dialect_expires = dialect, time.monotonic() + DIALECT_SECONDS

    async def _receive(
        self, body: Json, question: _Question, on_text: Callable[[str], None] | None
    ) -> Completion:
        model = f"{self._client.base_url.netloc.decode()} {self.name}"
        reply = Completion(bool(on_text) and await self._habit.thinks_first(model), question.reply_tokens)
        shown, worth_showing = "", 0
        with as_failures():
            chunks = self._background(body) if question.shape and body["stream"] else self._send(body)
            async with asyncio.timeout(self._seconds), aclosing(chunks):
                async for chunk in chunks:
                    reply.end() if chunk is _DONE else reply.add(chunk)
                    if reply.cut:
                        break
                    # Each preview costs as much as the text so far, so a long one has to grow by a share.
                    if on_text and not len(shown) <= len(visible := reply.text.visible) < worth_showing:
                        worth_showing = len(visible) * 51 // 50 + 1
                        if shown != (shown := before_any_call(visible)):
                            on_text(shown)
        if self._context.guessed:  # now it is loaded
            self._context_expires = 0
        if on_text and (reply.text.closed_unopened or reply.finish_reason in ("stop", "tool_calls")):
            await self._habit.observe(model, thought_first=reply.text.closed_unopened)
        return reply

    async def _send(self, body: Json) -> AsyncGenerator[object, None]:
        """`ChatOpenAI` costs several times as much for each chunk, and drops reasoning. OpenAI's reader hides `[DONE]`."""
        response = await self._client.post(
            "/chat/completions", content=to_json(body), cast_to=httpx2.Response, stream=True
        )
        async with aclosing(response):
            if response.headers.get("content-type", "").startswith(("application/json", "text/html")):
                yield json.loads(await response.aread())
                yield _DONE
                return
            response.headers["content-type"] = "text/event-stream"  # which not every proxy passes on
            events = aiter(httpx2.EventSource(response, max_event_size=None))
            async for event in events:
                if event.data.startswith("[DONE]"):
                    yield _DONE
                    with suppress(TimeoutError):  # read to its end, the connection can be used again
                        async with asyncio.timeout(_DRAINING_SECONDS):
                            await anext(events, None)
                    return
                if event.data.strip():
                    yield json.loads(event.data)

    async def _background(self, body: Json) -> AsyncGenerator[object, None]:
        """Nobody is waiting for these. The options go as they are, since `ChatOpenAI` would rename some."""
        options = {key: value for key, value in body.items() if key not in ("messages", "stream")}
        try:
            async for chunk in self._chat.astream(body["messages"], stream_usage=False, extra_body=options):
                usage = chunk.usage_metadata
                yield {
                    "choices": [
                        {
                            "delta": {"content": chunk.text},
                            "finish_reason": chunk.response_metadata.get("finish_reason"),
                        }
                    ],
                    "usage": usage
                    and {
                        "prompt_tokens": usage["input_tokens"],
                        "completion_tokens": usage["output_tokens"],
                        "completion_tokens_details": {
                            "reasoning_tokens": usage.get("output_token_details", {}).get("reasoning")
                        },
                    },
                }
            yield _DONE  # whether JSON is whole shows in itself
        except (ValueError, LookupError, TypeError, AttributeError):  # no stream, or not one that it can read
            async for whole in self._send(body):
                yield whole

    async def _choose_model(self) -> str:
        names = list(await listed_models(self._client))
        if (name := default_model(names)) is None:
            summary = f"no obvious choice among the server's {len(names)} models; set REMEMBOT_MODEL"
            raise Failure("refused", summary, transient=False)
        log.info("REMEMBOT_MODEL is not set: using %s", name)
        return name


def _tools_called(messages: Sequence[BaseMessage]) -> set[str]:
    return {
        call["name"] for message in messages if isinstance(message, AIMessage) for call in message.tool_calls
    }
