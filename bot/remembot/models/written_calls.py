"""Tool calls that a server passes on as text, because it does not parse its model's way of writing them."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from remembot.models.structured import objects_in

_MARKER = r"<tool_calls?>|<\|tool_call\|?>|\[TOOL_CALLS\]|<\|python_tag\|>|<｜tool▁calls▁begin｜>|<(?:｜DSML｜)?function_calls>"
# A marker that is merely talked about has prose after it, or a backtick before.
_CALL = re.compile(
    rf"(?<!`)(?:(?:{_MARKER})\s{{0,20}}(?:[{{\[<]|\w{{1,64}}\s?[{{\[(<]|\Z)|<function=\w{{1,64}}>)"
)
_HEADING = r"#{1,6} [^\n]{0,60}\n\s{0,20}"
_BARE = re.compile(
    rf"\s{{0,20}}(?:{_HEADING})?"
    r"(?:```\w{0,10}\s{0,20})?\[?\s{0,20}\{\s{0,20}\"(?:name|type|function|tool)\""
)
_PARAMETER = re.compile(r"<(?:｜DSML｜)?parameter(?:=| name=\")(\w{1,64})[^>]{0,40}>([^<]*)")
_UNDECIDED = re.compile(
    r"[<\[][^\s>\]]{0,24}\Z|\[TOOL_CALLS\]\w{0,64}\Z|\A[\s`\[{]{1,12}(?:j|js|jso|json)?[\s\[{]{0,20}(?:\"\w{0,8})?\Z"
)


def before_any_call(text: str) -> str:
    """What may be shown while the rest is still coming."""
    if _BARE.match(text):
        return ""
    found = _CALL.search(text) or _UNDECIDED.search(text, max(len(text) - 80, 0))
    return text[: found.start()] if found else text


def split_off_calls(text: str, tools: Collection[str]) -> tuple[str, list[dict[str, Any]]]:
    """The prose, and the calls to these tools. JSON with no marker is prose unless it calls one."""
    marked = _CALL.search(text)
    if not (start := marked or _BARE.match(text)):
        return text, []
    written, calls = text[start.start() :], []
    for found in objects_in(written):
        call = found["function"] if isinstance(found.get("function"), dict) else found
        if isinstance(name := call.get("name") or call.get("tool"), str) and name in tools:
            calls.append({"name": name, "args": _as_object(call.get("arguments", call.get("parameters")))})
    if (
        marked
        and not calls
        and (name := next((w for w in re.findall(r"\w+", written[:200]) if w in tools), None))
    ):
        tagged = {key: value.strip() for key, value in _PARAMETER.findall(written)}
        calls.append({"name": name, "args": tagged or next(objects_in(written), {})})
    if not (marked or calls):
        return text, []
    after = written.rpartition("</tool_call>")[2] if "</tool_call>" in written else ""
    before = text[: start.start()].lstrip()
    before = "" if re.fullmatch(_HEADING, before) else before.rstrip()  # the call's own title
    return f"{before}\n\n{before_any_call(after).strip()}".strip(), calls


def _as_object(arguments: object) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    return arguments if isinstance(arguments, dict) else {}
