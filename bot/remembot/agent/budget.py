"""How a prompt's tokens are shared out."""

from dataclasses import astuple, dataclass
from typing import Self

# The instructions, the tools' descriptions and the headings.
_FIXED_TOKENS = 600


@dataclass(frozen=True)
class Budget:
    """The defaults are the most that any turn gets. A small context scales them all down alike."""

    window: int = 2600
    summary: int = 500
    memories: int = 800
    messages: int = 2500
    question: int = 4000

    @classmethod
    def within(cls, prompt_tokens: int) -> Self:
        full = cls()
        return full.scaled(min(1, (prompt_tokens - _FIXED_TOKENS) / sum(astuple(full))))

    def scaled(self, factor: float) -> Self:
        return type(self)(*(int(share * factor) for share in astuple(self)))
