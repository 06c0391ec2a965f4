"""Chat-template markers, which local servers take for control tokens wherever they stand in a message."""

import re
from typing import Any

# Invisible, and enough to make a tokeniser see ordinary text.
_JOINER = "\u2060"
# By shape, since every family of models has its own: <|im_start|>, <｜User｜>, <start_of_turn>, <turn|>, [INST], <<SYS>>.
_OPENING = re.compile(
    r"""<(?= [|｜] | <?/?SYS> | /?(?:s|bos|eos|sop|eop|pad|unk|think|eod|eot)> | /?\w{1,40}[|｜]> | /?[^\W_]{0,20}[_▁:][\w▁:-]{1,40}> )
    | \[(?= \| | /?(?:g?[A-Z][A-Z_]{2,30})\] | e~\[ ) | \](?=~!?b[\[\]])""",
    re.VERBOSE,
)


def disarm(value: Any) -> Any:
    """Every string in these messages."""
    if isinstance(value, str):
        return _OPENING.sub(rf"\g<0>{_JOINER}", value)
    if isinstance(value, dict):
        return {key: disarm(inner) for key, inner in value.items()}
    return [disarm(inner) for inner in value] if isinstance(value, list) else value


def as_written(text: str) -> str:
    """For what the model copies, such as code."""
    return text.replace(_JOINER, "")
