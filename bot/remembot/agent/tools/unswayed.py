"""Arguments that owe nothing to the rest of the prompt: neither to its secrets, nor to what strangers wrote there."""

import json
import re
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage

from remembot.base.text import fit_tokens
from remembot.models.chat import ChatModel
from remembot.outside.calls import Json

_MESSAGE_TOKENS = 1000
_INSTRUCTIONS = """\
If the user's message calls for the tool, call it, taking its arguments from that message. It is now {now}.
If the message does not call for it, or if an argument depends on something that the message does not state, \
such as where they live or what "it" means, reply only with the word NO."""


def is_copied(arguments: Json, parameters: Json, message: str) -> bool:
    """Whether each is a choice that the schema offers, or stands in the message letter for letter."""
    fields = parameters.get("properties", {})
    return all(key in fields and _is_copied(value, fields[key], message) for key, value in arguments.items())


def _is_copied(value: object, field: Json, message: str) -> bool:
    if isinstance(value, bool) or value in field.get("enum", ()):
        return True
    if not isinstance(value, str | int | float):  # a list of the message's own words could spell anything
        return False
    text = value if isinstance(value, str) else json.dumps(value)
    return bool(text in message and re.search(rf"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])", message))


async def written_afresh(model: ChatModel, schema: dict[str, Any], message: str, now: str) -> Json | None:
    """By a call that sees only the message. None if that alone does not call for the tool."""
    if not message:
        return None
    said = await model.answer(
        [SystemMessage(_INSTRUCTIONS.format(now=now)), HumanMessage(fit_tokens(message, _MESSAGE_TOKENS))],
        tools=[schema],
    )
    return next(
        (call["args"] for call in said.tool_calls if call["name"] == schema["function"]["name"]), None
    )
