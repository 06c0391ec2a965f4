"""What people mean by the words after /forget."""

import re

_WRAPPING = "\"'“”‘’「」《》`*.,!?。，！？ "
_LEAD_IN = re.compile(
    r"^(?:(?:please|all|everything|anything|about|that|the fact|what I said)\s+)+|^(?:关于|關於|有关|有關)",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"(?:\s+please|的?(?:[这這那]件)?事情?|的[内內]容)$", re.IGNORECASE)


def readings(argument: str) -> list[str]:
    """The words without their quotation marks, and then without a lead-in such as "that" or "about"."""
    bare = argument.strip(_WRAPPING) or argument.strip()
    core = _TRAILER.sub("", _LEAD_IN.sub("", bare)).strip(_WRAPPING)
    return [reading for reading in dict.fromkeys((bare, core)) if reading]
