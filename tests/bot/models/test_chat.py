import asyncio
import json
import logging
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import BaseModel

from remembot.base.settings import Settings
from remembot.models import chat
from remembot.models.catalogue import default_model
from remembot.models.chat import open_models
from remembot.models.errors import ContextOverflow, ModelError
from tests.standins.model import (
    PROVIDER_DETAIL,
    Cut,
    Endless,
    Model,
    Reply,
    Status,
    ToolCall,
    in_turn,
    prompt_of,
)
from tests.standins.server import json_response
from tests.waiting import until

ASK = [SystemMessage("Be brief."), HumanMessage("private question")]
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]


class Fact(BaseModel):
    title: str = ""
    default: int = 3


class Notes(BaseModel):
    summary: str = ""
    facts: list[Fact] = []


@pytest.fixture
async def connect(server, monkeypatch):
    monkeypatch.setattr(chat, "RETRY_PAUSES", (0, 0))
    async with AsyncExitStack() as stack:

        def opened(**changes):
            usual = {"openai_url": server.url, "model": "chat", "memory_model": "memory"}
            return stack.enter_async_context(open_models(Settings(**usual | changes)))

        yield opened


@pytest.fixture
async def model(connect):
    return (await connect(openai_key="sk-secret")).answering


@pytest.fixture
async def background(connect):
    return (await connect()).background


def events(*chunks):
    text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return web.Response(text=text + "data: [DONE]\n\n", content_type="text/event-stream")


def test_no_model_means_no_heavy_import():
    script = """
import asyncio, sys
from remembot.models.chat import Models, Settings, open_models
async def main():
    async with open_models(Settings(model="named-without-a-server")) as models:
        assert models == Models(None, None)
asyncio.run(main())
assert not {"openai", "langchain_core"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_an_answer_streams_clean_text(server, model):
    assert server.calls == []
    await model.answer(ASK, on_text=print)
    server.answer = lambda body: Reply(["\nHel\x00", "lo\ud800", " there"], reasoning="hidden")
    seen = []
    message = await model.answer(ASK, on_text=seen.append)
    assert seen == ["Hel", "Hello", "Hello there"]
    assert message.content == "Hello there"
    assert "hidden" not in repr(message)
    assert message.usage_metadata["output_tokens"] == 4
    assert server.calls[0]["max_tokens"] == 4096
    assert set(server.keys) == {"Bearer sk-secret"}


async def test_missing_usage_is_estimated(server, model):
    server.answer = lambda body: Reply("word " * 70, usage=False)
    usage = (await model.answer([HumanMessage("word " * 140)])).usage_metadata
    assert 140 <= usage["input_tokens"] < 280
    assert 70 <= usage["output_tokens"] < 140


async def test_tool_calls_go_round(server, model):
    calls = [ToolCall("search", {"query": "ca\x00ts"}), ToolCall("search", ""), ToolCall("search", "{broken")]
    server.answer = in_turn(calls, "Two cats.")
    first = await model.answer(ASK, tools=TOOLS)
    assert [call["args"] for call in first.tool_calls] == [{"query": "cats"}, {}]
    results = [ToolMessage("found", tool_call_id=call["id"]) for call in first.tool_calls]
    assert (await model.answer([*ASK, first, *results], tools=TOOLS)).content == "Two cats."


async def test_unnumbered_tool_calls_stay_apart(server, model):
    calls = [{"id": name, "function": {"name": "search", "arguments": {"query": name}}} for name in "ab"]
    server.answer = lambda body: events(
        {"choices": [{"delta": {"tool_calls": calls}, "finish_reason": "stop"}]}
    )
    message = await model.answer(ASK, tools=TOOLS)
    assert [call["args"]["query"] for call in message.tool_calls] == ["a", "b"]


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("tools", Status(400, "gemma does not support tools")),
        ("tools", Status(500, "tools param requires --jinja flag")),
        ("tools", Status(404, "No endpoints found that support tool use")),
        ("max_tokens", Status(400, "Unsupported parameter. Use 'max_completion_tokens' instead.")),
        ("stream_options", Status(422, "extra field: stream_options")),
        ("stream", Status(400, "Your organization must be verified to stream this model.")),
    ],
)
async def test_a_refused_parameter_is_dropped_and_stays_dropped(server, model, parameter, refusal):
    server.answer = lambda body: refusal if body.get(parameter) else "Fine."
    for _ in range(2):
        assert (await model.answer(ASK, tools=TOOLS)).content == "Fine."
    real = [call for call in server.calls if "private question" in prompt_of(call)]
    assert [bool(call.get(parameter)) for call in real] == [True, False, False]
    assert bool(model.losses) is (parameter in ("tools", "stream"))


async def test_a_refusal_for_another_cause_teaches_nothing(server, model):
    server.answer = lambda body: Status(400)
    with pytest.raises(ModelError):
        await model.answer(ASK, tools=TOOLS)
    server.answer = lambda body: "Fine."
    await model.answer(ASK, tools=TOOLS)
    assert server.calls[-1]["tools"] == TOOLS


async def test_a_template_that_needs_alternating_roles_gets_them(server, model):
    server.answer = lambda body: Status(400, "roles must alternate") if "'system'" in str(body) else "Fine."
    await model.answer(ASK)
    assert server.calls[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nprivate question"}]


async def go_round(model, history=()):
    asked = [ASK[0], *history, ASK[1]]
    first = await model.answer(asked, tools=TOOLS)
    return await model.answer(
        [*asked, first, ToolMessage("found", tool_call_id=first.tool_calls[0]["id"])], tools=TOOLS
    )


async def test_a_server_gets_back_the_reasoning_and_signatures_that_it_sent(server, model):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    server.wants_reasoning_back = server.tools_need_no_effort = True
    server.answer = in_turn(
        Reply(tool_calls=[ToolCall("search", extra=signed)], reasoning="I should look"), "Fine."
    )
    await go_round(model, [HumanMessage("Hi"), AIMessage("Hello")])
    call = server.calls[-1]["messages"][-2]
    assert call["reasoning_content"] == "I should look" and signed.items() <= call["tool_calls"][0].items()
    assert server.calls[-1]["tools"] == TOOLS and model.losses == []


async def test_a_server_that_refuses_results_loses_only_those(server, model, caplog):
    def answer(body):
        roles = [message["role"] for message in body["messages"]]
        return (
            Status(400) if "tool" in roles else "Fine." if "found" in prompt_of(body) else ToolCall("search")
        )

    server.answer = answer
    assert (await go_round(model)).content == "Fine."
    assert server.calls[-1]["tools"] == TOOLS and server.calls[-1]["messages"][0]["role"] == "system"
    assert model.losses == ["tools' results reach it as plain text"] and model.losses[0] in caplog.text


async def test_odd_turns_cost_no_system_role(server, model):
    server.alternates = True
    await model.answer([ASK[0], AIMessage("One"), AIMessage("Two"), ASK[1], ASK[1]])
    assert len(server.calls) == 1 and server.calls[0]["messages"][0]["role"] == "system"


@pytest.mark.parametrize(
    "message", ["Content Exists Risk", "Bad request", "tool use is not supported for zorblak"]
)
async def test_a_refusal_of_what_was_said_costs_nobody_anything(server, model, message):
    server.filters = "private", message
    with pytest.raises(ModelError) as caught:
        await model.answer(ASK, tools=TOOLS)
    assert caught.value.reason == "filtered" and model.losses == []


async def test_done_without_a_reason_is_an_answer(server, model):
    server.answer = lambda body: Reply("Whole", finish=None)
    assert (await model.answer(ASK)).content == "Whole"


@pytest.mark.parametrize("piece", ["and on ", "好" * 50, "x" * 1_500_000], ids=range(3))
@pytest.mark.parametrize("earlier_replies", [0, 1])
async def test_an_endless_reply_is_cut_near_the_length_asked_for(server, model, piece, earlier_replies):
    for _ in range(earlier_replies):
        await model.answer(ASK, on_text=print)
    server.answer, previews = lambda body: Endless(piece), []
    message = await model.answer(ASK, on_text=previews.append)
    assert message.response_metadata["finish_reason"] == "length" and 4096 < len(message.content) < 22_000
    assert len(previews) < 400


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "search", "arguments": {"query": "bike"}}\n</tool_call>',
        '[TOOL_CALLS][{"name": "search", "arguments": "{\\"query\\": \\"bike\\"}"}]',
        '[TOOL_CALLS]search[ARGS]{"query": "bike"}',
        '<|python_tag|>{"name": "search", "parameters": {"query": "bike"}}',
        "<tool_call><function=search>\n<parameter=query>\nbike\n</parameter></function></tool_call>",
        '<function=search>{"query": "bike"}</function>',
        '```json\n{"name": "search", "arguments": {"query": "bike"}}\n```',
    ],
)
async def test_a_call_written_as_text_is_a_call_and_is_never_shown(server, model, written):
    await model.answer(ASK, on_text=print)
    prose = "" if written.startswith("`") else "Let me see."
    server.answer, previews = lambda body: Reply(list(prose + written)), []
    message = await model.answer(ASK, tools=TOOLS, on_text=previews.append)
    assert message.content == prose and all(map(prose.startswith, previews))
    assert [(call["name"], call["args"]) for call in message.tool_calls] == [("search", {"query": "bike"})]


@pytest.mark.parametrize(
    "written", ['## Search\n```json\n{"name": "search"}\n```', '### Reply\n\n<tool_call>{"name": "search"}']
)
async def test_a_calls_heading_goes_with_it(server, model, written):
    server.answer = lambda body: written
    message = await model.answer(ASK, tools=TOOLS)
    assert (message.content, [call["name"] for call in message.tool_calls]) == ("", ["search"])


@pytest.mark.parametrize(
    "text",
    [
        "The <tool_call> tag wraps JSON.",
        'Use `<tool_call>{"name": "search"}`',
        '{"name": "Ana"}',
        '## A record\n```json\n{"name": "Ana"}\n```',
    ],
)
async def test_talk_of_calls_is_text(server, model, text):
    server.answer = lambda body: text
    assert (await model.answer(ASK, tools=TOOLS)).content == text


@pytest.mark.parametrize(
    ("listed", "pages", "room"),
    [
        ([{"id": "chat", "max_model_len": 8192}, "other"], {}, 6144),
        ([{"id": "a.gguf", "meta": {"n_ctx": 8192, "n_ctx_train": 65536}}], {}, 6144),
        ([{"id": "chat", "context_length": 1_000_000}], {}, 28672),
        (["chat"], {"/props": {"default_generation_settings": {"n_ctx": 8192}}}, 6144),
        (["chat"], {"/api/ps": {"models": [{"name": "chat:latest", "context_length": 8192}]}}, 6144),
        (["chat"], {"/api/ps": {"models": []}}, 3072),
        (["chat"], {"/api/ps": "something else"}, 28672),
    ],
)
async def test_the_server_is_asked_how_much_it_reads(server, model, listed, pages, room):
    server.listed, server.pages = listed, pages
    assert await model.prompt_tokens() == room


async def test_ollama_is_never_sent_what_it_would_cut_and_is_asked_again_once_loaded(server, model):
    server.pages = {"/api/ps": {"models": []}}
    with pytest.raises(ContextOverflow):
        await model.answer([HumanMessage("word " * 5000)])
    server.pages = {"/api/ps": {"models": [{"name": "chat", "context_length": 16384}]}}
    await model.answer(ASK)
    await model.answer([HumanMessage("word " * 5000)])
    assert len(server.calls) == 2


async def test_reasoning_that_uses_up_the_reply_gets_more_room(server, model):
    server.answer = lambda body: "Fine." if body["max_tokens"] > 5000 else Reply("<think>hm", finish="length")
    for _ in range(2):
        assert (await model.answer(ASK)).content == "Fine."
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("result", "reason", "requests"),
    [
        (lambda: None, "bad_output", 3),
        (lambda: " \n", "bad_output", 3),
        (lambda: "<think>never closed", "bad_output", 3),
        (lambda: ToolCall("never_offered"), "bad_output", 3),
        (lambda: events({"choices": []}), "bad_output", 3),
        (lambda: events({"choices": [7]}), "bad_output", 3),
        (lambda: json_response({"choices": None}), "bad_output", 3),
        (lambda: web.Response(text=f"<p>{PROVIDER_DETAIL}", content_type="text/html"), "bad_output", 3),
        (lambda: Reply("Some", finish="insufficient_system_resource"), "bad_output", 3),
        (lambda: Reply("Some", finish="content_filter"), "bad_output", 1),
        (lambda: Cut(), "bad_output", 3),
        (lambda: Cut(how="hang up"), "unreachable", 3),
        (lambda: Cut(how="error"), "unreachable", 3),
        (lambda: Status(500), "unreachable", 3),
        (lambda: Status(429, code="rate_limit_exceeded"), "busy", 3),
        (lambda: Status(429, "Allocated quota exceeded", "insufficient_quota"), "busy", 3),
        (lambda: Status(429, headers={"Retry-After": "120"}), "busy", 1),
        (lambda: Status(429, code="credit_balance_exhausted"), "refused", 1),
        (lambda: Status(401, "Incorrect key sk-secret"), "refused", 1),
        (lambda: Status(402), "refused", 1),
        (lambda: Status(404), "refused", 1),
    ],
)
async def test_failures_are_bounded_and_reveal_nothing(server, model, caplog, result, reason, requests):
    caplog.set_level(logging.DEBUG)
    server.answer = lambda body: result()
    with pytest.raises(ModelError) as caught:
        await model.answer(ASK)
    assert (caught.value.reason, len(server.calls)) == (reason, requests)
    assert caught.value.__context__ is caught.value.__cause__ is None
    assert [record.levelname for record in caplog.records if "remembot" in record.name] == ["WARNING"]
    for secret in (PROVIDER_DETAIL, "sk-secret", "private question"):
        assert secret not in caplog.text + repr(caught.value)
    server.answer = lambda body: "Back."
    assert (await model.answer(ASK)).content == "Back."


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, code="context_length_exceeded"),
        Status(400, "This model's maximum context length is 4096 tokens."),
        Status(500, "the request exceeds the available context size"),
        Status(400, "Range of input length should be [1, 6000]"),
    ],
)
async def test_overflow_goes_straight_to_the_caller(server, connect, refusal):
    server.answer = lambda body: refusal
    with pytest.raises(ContextOverflow):
        await (await connect(fallback_model="memory")).answering.answer(ASK, tools=TOOLS)
    assert len(server.calls) == 1


async def test_a_retry_starts_the_text_over(server, model):
    await model.answer(ASK, on_text=print)
    server.answer = in_turn(Cut("Half"), "Whole")
    seen = []
    assert (await model.answer(ASK, on_text=seen.append)).content == "Whole"
    assert seen == ["Half", "Whole"]


async def test_the_fallback_has_its_own_server_and_never_the_main_key(server, connect):
    server.status = 503
    async with Model() as spare:
        models = await connect(openai_key="sk-secret", fallback_url=spare.url, fallback_model="chat")
        assert (await models.answering.answer(ASK)).content == "Fine."
    assert len(server.calls) == 3
    assert "sk-secret" not in spare.keys[0]


async def test_the_retry_deadline_spares_a_slow_answer_but_not_a_slow_failure(server, model, monkeypatch):
    monkeypatch.setattr(chat, "RETRY_SECONDS", 0)
    server.answer = in_turn("Slow.", Status(500))
    assert (await model.answer(ASK)).content == "Slow."
    with pytest.raises(ModelError):
        await model.answer(ASK)
    assert len(server.calls) == 2


async def test_a_silent_or_stopped_server_is_unreachable(server, connect):
    server.answer = lambda body: asyncio.Event().wait()
    async with Model() as stopped:
        pass
    for models in (await connect(model_timeout=0.05), await connect(openai_url=stopped.url)):
        with pytest.raises(ModelError) as caught:
            await models.answering.answer(ASK)
        assert caught.value.reason == "unreachable"


async def test_many_calls_wait_at_once(server, model):
    everyone = asyncio.Barrier(150)

    async def echo(body):
        await everyone.wait()
        return prompt_of(body)

    server.answer = echo
    replies = await asyncio.gather(*(model.answer([HumanMessage(str(n))]) for n in range(150)))
    assert [reply.content for reply in replies] == [str(n) for n in range(150)]


async def test_cancelling_hangs_up_on_the_server(server, model):
    never = asyncio.Future()
    server.answer = lambda body: never
    call = asyncio.create_task(model.answer(ASK))
    await until(lambda: server.calls)
    call.cancel()
    await until(never.cancelled)


async def test_without_a_name_the_server_is_asked(server, connect):
    server.listed = ["embed", "chat"]
    models = await connect(model=None, memory_model=None, openai_url=f"http://{server.address}/")
    assert (await models.answering.answer(ASK)).content == "Fine."
    assert default_model(["gpt-4.1-mini", "gpt-5.4-mini", "gpt-5-mini", "gpt-5.5"]) == "gpt-5.4-mini"
    assert default_model([f"vendor/{n}" for n in range(100)]) is None


@pytest.mark.parametrize(
    "text",
    [
        '{"summary": "c\\u0000ats", "facts": [{"title": "t"}]}',
        'Here {you} go:\n```json\n{"summary": "cats", "facts": [{"title": "t"}]}\n```\nMore? {}',
        '<think>{"summary": "draft"}</think>{"summary": "cats", "facts": [{"title": "t"}]}',
    ],
)
async def test_json_is_found_in_its_wrapping(server, background, text):
    server.background = lambda body: text
    assert await background.structured(ASK, Notes) == Notes(summary="cats", facts=[Fact(title="t")])
    schema = server.calls[0]["response_format"]["json_schema"]["schema"]
    assert schema["$defs"]["Fact"]["required"] == ["title", "default"]


@pytest.mark.parametrize(
    "result",
    [
        "They talked about cats.",
        "I would answer {} here.",
        '{"unrelated": 1}',
        '{"summary": ["wrong type"]}',
        '{"facts": [{"summary": "inner"}, ',
        '{"a":' * 5000,
        Reply('{"summary": "draft"} but rather {"summ', finish="length"),
    ],
    ids=range(7),
)
async def test_anything_else_is_an_error_and_not_an_empty_result(server, background, result):
    server.background = lambda body: result
    with pytest.raises(ModelError) as caught:
        await background.structured(ASK, Notes)
    assert caught.value.reason == "bad_output"
    assert len(server.calls) <= 2


@pytest.mark.parametrize("accepted", ["json_object", None])
async def test_structured_output_falls_back_and_remembers(server, background, accepted):
    def strict(body):
        if "temperature" in body:
            return Status(400, "temperature does not support 0.1")
        return "{}" if body.get("response_format", {}).get("type") == accepted else Status(400)

    server.background = strict
    assert await background.structured(ASK, Notes) == Notes()
    server.calls.clear()
    await background.structured(ASK, Notes)
    assert len(server.calls) == 1
    assert '"summary"' in prompt_of(server.calls[0])


async def test_a_server_that_ignores_the_schema_is_told_it_in_the_prompt(server, background):
    server.background = lambda body: '{"summary": "cats"}' if '"summary"' in prompt_of(body) else "Cats."
    assert (await background.structured(ASK, Notes)).summary == "cats"
