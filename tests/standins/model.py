"""An OpenAI-compatible server that answers from a script and refuses what real ones refuse."""

import asyncio
import inspect
import json
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from tests.standins.server import Server, json_response

PROVIDER_DETAIL = "provider-detail-5150"  # in every error body, so that tests can look for leaks
PARAMETERS = {
    *("model", "messages", "stream", "stream_options", "tools", "tool_choice", "response_format"),
    *("temperature", "max_tokens", "max_completion_tokens", "enable_thinking", "reasoning_effort"),
}


@dataclass
class ToolCall:
    name: str
    arguments: dict | str = field(default_factory=dict)  # a str is sent as it is
    extra: dict = field(default_factory=dict)


@dataclass
class Reply:
    content: str | list[str] | None = None  # a list fixes the chunks
    tool_calls: list[ToolCall] = field(default_factory=list)
    reasoning: str = ""
    finish: str | None = "stop"
    usage: bool = True


@dataclass
class Cut:
    """The stream ends after `content` with no finish reason: politely, by hanging up, or with an error."""

    content: str = "Half an ans"
    how: str = "end"  # or "hang up", "error"


@dataclass
class Endless:
    """A stream that ignores the length asked for."""

    piece: str


@dataclass
class Status:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=dict)


def prompt_of(body):
    return "\n".join(_text_of(message.get("content")) for message in body["messages"])


def undated(message):
    return message["content"].rpartition("]\n")[2]


def asked_in(body):
    """The lines of the messages that the model is to reply to, without their authors."""
    _, *lines = _text_of(body["messages"][-1]["content"]).rpartition("[For the sender")[2].splitlines()
    said = (line.rpartition(" wrote: ")[2].strip('"') for line in lines)
    return [line for line in said if not line.startswith("The message")]


def in_turn(*results):
    """A script that gives each result once, and then keeps giving the last."""
    waiting = list(results)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Model(Server):
    """`answer` scripts the model "chat" and `background` the model "memory".

    Each takes the request body and returns, or awaits, a str, None (null content), a ToolCall or a list
    of them, a Reply, a Cut, an Endless, a Status or an aiohttp response. Setting `status` fails every request.
    The attributes under "Quirks" make it behave as some real server does.
    A malformed request gets a 400, and fails the test when the server closes.
    """

    def __init__(self):
        self.calls = []
        self.embedding_calls = []
        self.speech_calls = []
        self.hears = lambda call: call["content"].decode().removeprefix("OggS")
        self.keys = []
        self.violations = []
        self.answer = lambda body: "Fine."
        self.background = lambda body: "{}"
        self.status = 200
        self.listed = ["chat", "memory", "embed"]
        self.embedding_batch = 2048
        self.embedding_characters = 30_000
        # Quirks
        self.filters = None  # a word, and the message with which a request that holds it is refused
        self.tools_need_no_effort = False
        self.wants_reasoning_back = False
        self.alternates = False
        self.too_long_to_embed = Status(400, "This model's maximum context length was exceeded.")
        self.pages = {}  # beside /v1, by path
        self.listing_status = 200

    @property
    def url(self):
        return f"http://{self.address}/v1"

    def routes(self):
        return [
            web.post("/v1/chat/completions", self._complete),
            web.post("/v1/embeddings", self._embed),
            web.post("/v1/audio/transcriptions", self._transcribe),
            web.get("/v1/models", self._list),
            web.get("/{path:.*}", self._page),
        ]

    async def __aexit__(self, *error):
        await super().__aexit__(*error)
        assert not self.violations, f"malformed model requests: {self.violations}"

    async def _list(self, request):
        if (status := max(self.status, self.listing_status)) != 200:
            return _error(Status(status))
        models = [{"id": model} if isinstance(model, str) else model for model in self.listed]
        return json_response({"object": "list", "data": models})

    async def _page(self, request):
        return json_response(self.pages[request.path]) if request.path in self.pages else _error(Status(404))

    def _objection(self, body):
        roles = [message["role"] for message in body["messages"] if message["role"] != "system"]
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        if self.filters and self.filters[0] in json.dumps(body["messages"]):
            return self.filters[1]
        if self.alternates and roles != [("user", "assistant")[n % 2] for n in range(len(roles))]:
            return "Conversation roles must alternate user/assistant"
        if "tools" in body and self.tools_need_no_effort and body.get("reasoning_effort") != "none":
            return "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
        if (
            "tools" in body
            and self.wants_reasoning_back
            and not all("reasoning_content" in turn for turn in turns)
        ):
            return "The reasoning_content in the thinking mode must be passed back to the API."
        return None

    async def _complete(self, request):
        body = await request.json()
        self.calls.append(body)
        self.keys.append(request.headers.get("Authorization"))
        if faults := list(_faults(body)):
            self.violations += faults
            return _error(Status(400, faults[0]))
        if self.status != 200:
            return _error(Status(self.status))
        if objection := self._objection(body):
            return _error(Status(400, objection))
        script = {"chat": self.answer, "memory": self.background}.get(body["model"])
        result = script(body) if script else Status(404, "The model does not exist.", "model_not_found")
        if inspect.isawaitable(result):
            result = await result
        match result:
            case web.StreamResponse():
                return result
            case Status():
                return _error(result)
            case Cut():
                return await _cut(request, result)
            case Endless():
                return await _endless(request, result)
            case ToolCall():
                result = Reply(tool_calls=[result])
            case list():
                result = Reply(tool_calls=result)
            case str() | None:
                result = Reply(result)
        return _streamed(body, result) if body.get("stream") else _whole(body, result)

    async def _transcribe(self, request):
        """`hears` scripts it. It returns, or awaits, the words, a whole reply or a Status."""
        form = await request.post()
        with form["file"].file as file:
            call = dict(form) | {"file": form["file"].filename, "content": file.read()}
        self.speech_calls.append(call)
        self.keys.append(request.headers.get("Authorization"))
        if call["file"].rpartition(".")[2] not in ("flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm"):
            return _error(Status(400, "Unsupported file format"))
        result = self.hears(call)
        result = await result if inspect.isawaitable(result) else result
        if isinstance(result, Status):
            return _error(result)
        return json_response(result if isinstance(result, dict) else {"text": result})

    async def _embed(self, request):
        body = await request.json()
        self.embedding_calls.append(body)
        self.keys.append(request.headers.get("Authorization"))
        texts = body["input"]
        if not texts or not all(isinstance(text, str) and text for text in texts):
            self.violations.append("embedding input must be strings, none empty")
            return _error(Status(400))
        if self.status != 200:
            return _error(Status(self.status))
        if "embed" not in body["model"]:
            return _error(Status(404, "The model does not exist.", "model_not_found"))
        if len(texts) > self.embedding_batch:
            return _error(Status(400, "batch size is invalid"))
        if max(map(len, texts)) > self.embedding_characters:
            return _error(self.too_long_to_embed)
        if self.filters and self.filters[0] in "".join(texts):
            return _error(Status(400, self.filters[1]))
        data = [{"index": index, "embedding": _bag_of_words(text)} for index, text in enumerate(texts)]
        return json_response({"object": "list", "data": data[::-1]})  # only `index` gives the order


def _bag_of_words(text):
    vector = [0.01] * 64
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


def _text_of(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def _faults(body):
    if unknown := body.keys() - PARAMETERS:
        yield f"unknown parameters {sorted(unknown)}"
    if not isinstance(body.get("model"), str) or not body.get("messages"):
        yield "a model and messages are required"
    if "stream_options" in body and not body.get("stream"):
        yield "stream_options needs stream"
    if "max_tokens" in body and "max_completion_tokens" in body:
        yield "two length parameters"
    if body.get("tools") == []:
        yield "tools may not be empty"
    for tool in body.get("tools", []):
        if tool.get("type") != "function" or not _is_name(tool.get("function", {}).get("name")):
            yield "a tool must be a named function"
    yield from _message_faults(body.get("messages", []))
    wanted = body.get("response_format", {})
    if wanted.get("type") == "json_object" and "json" not in prompt_of(body).lower():
        yield "json_object needs the word JSON in the prompt"
    if wanted.get("type") == "json_schema":
        if not _is_name(wanted["json_schema"].get("name")):
            yield "the schema needs a name"
        yield from _schema_faults(wanted["json_schema"]["schema"])


def _is_name(name):
    return re.fullmatch(r"[\w-]{1,64}", name or "", re.ASCII)


def _message_faults(messages):
    unanswered = set()
    for message in messages:
        role = message.get("role")
        if role not in ("system", "developer", "user", "assistant", "tool"):
            yield f"unknown role {role}"
        if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
            yield "a message needs content"
        if "name" in message and not _is_name(message["name"]):
            yield "a name may hold only letters, digits, _ and -"
        if role == "tool":
            if message.get("tool_call_id") not in unanswered:
                yield "a tool result answers no call"
            unanswered.discard(message.get("tool_call_id"))
        elif unanswered:
            break
        else:
            unanswered = {call["id"] for call in message.get("tool_calls", [])}
    if unanswered:
        yield "a tool call has no result"


def _schema_faults(node):
    if "default" in node:
        yield "a strict schema has no defaults"
    if "$ref" in node and len(node) > 1:
        yield "$ref may have no siblings"
    fields = node.get("properties", {})
    if fields and (set(node.get("required", ())) != set(fields) or node.get("additionalProperties", True)):
        yield "a strict schema requires every field and allows no others"
    children = [*fields.values(), *node.get("$defs", {}).values(), *node.get("anyOf", ())]
    for child in children + ([node["items"]] if "items" in node else []):
        yield from _schema_faults(child)


def _error(failure):
    error = {"message": f"{failure.message} {PROVIDER_DETAIL}", "type": failure.code, "code": failure.code}
    return json_response({"error": error}, failure.status, failure.headers)


def _pieces(text):
    return text if isinstance(text, list) else re.findall(r".{1,6}", text or "", re.DOTALL)


def _functions(body, reply):
    for index, call in enumerate(reply.tool_calls):
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"name": call.name, "arguments": arguments}
        yield {
            "id": f"call_{len(body['messages'])}_{index}",
            "type": "function",
            "function": function,
        } | call.extra


def _usage(body, reply):
    read, written = len(prompt_of(body)) // 4 + 1, len(_pieces(reply.content)) + 1
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _finish(reply):
    return "tool_calls" if reply.tool_calls and reply.finish == "stop" else reply.finish


def _whole(body, reply):
    content = reply.content and "".join(reply.content)
    message = {"role": "assistant", "content": content, "tool_calls": list(_functions(body, reply)) or None}
    choice = {"index": 0, "message": message, "finish_reason": _finish(reply)}
    return json_response({"choices": [choice], "usage": _usage(body, reply) if reply.usage else None})


def _event(data):
    return f"data: {json.dumps(data)}\n\n"


def _delta(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return _event({"id": "reply", "object": "chat.completion.chunk", "choices": [choice]})


def _streamed(body, reply):
    events = [": keep-alive\n\n", _delta({"role": "assistant", "content": None})]
    events += [_delta({"reasoning_content": piece}) for piece in _pieces(reply.reasoning)]
    events += [_delta({"content": piece}) for piece in _pieces(reply.content)]
    for index, call in enumerate(_functions(body, reply)):
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in _pieces(call["function"]["arguments"])]
        events += [_delta({"tool_calls": [part | {"index": index}]}) for part in parts]
    events.append(_delta({}, _finish(reply)))
    if reply.usage and body.get("stream_options", {}).get("include_usage"):
        events.append(_event({"choices": [], "usage": _usage(body, reply)}))
    return web.Response(text="".join(events) + "data: [DONE]\n\n", content_type="text/event-stream")


async def _cut(request, cut):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    await response.write("".join(_delta({"content": piece}) for piece in _pieces(cut.content)).encode())
    if cut.how == "error":
        await response.write(_event({"error": {"message": PROVIDER_DETAIL, "code": 500}}).encode())
    elif cut.how == "hang up":
        request.transport.close()
    return response


async def _endless(request, endless):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    with suppress(ConnectionError):
        while True:
            await response.write(_delta({"content": endless.piece}).encode())
            await asyncio.sleep(0)
    return response
