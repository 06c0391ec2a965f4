"""A recording, and what can come of it other than words."""

from dataclasses import dataclass
from importlib import resources
from typing import Literal

LARGEST_RECORDING = 25 << 20  # the most that OpenAI takes


@dataclass(frozen=True)
class Recording:
    content: bytes
    suffix: str
    """That of its file's name, such as `.ogg`. It may be wrong or empty."""


class Unusable(Exception):
    """The recording is at fault, and the model is not."""

    def __init__(self, reason: Literal["junk", "too_long", "too_much"]) -> None:
        super().__init__(reason)
        self.reason = reason


def sample() -> Recording:
    """A synthetic voice that counts to three, in the format of both platforms' voice notes."""
    return Recording(resources.files(__package__).joinpath("sample.ogg").read_bytes(), ".ogg")
