"""How a prompt's tokens are shared out."""

from dataclasses import astuple, dataclass, replace
from typing import Self

# The instructions, the tools' descriptions and the headings.
_FIXED_TOKENS = 800


@dataclass(frozen=True)
class Budget:
    """A large context gives only the question more than these defaults. A small one scales them all down."""

    window: int = 2600
    summary: int = 500
    memories: int = 800
    messages: int = 3000
    passages: int = 4000
    tool_results: int = 2000
    question: int = 2000

    @property
    def total(self) -> int:
        return sum(astuple(self))

    @classmethod
    def within(cls, prompt_tokens: int) -> Self:
        spare = prompt_tokens - _FIXED_TOKENS - cls().total
        return cls(question=cls.question + spare) if spare > 0 else cls().scaled(1 + spare / cls().total)

    def less(self, tokens: int) -> Self:
        """Gives up what a large context has to spare, and then up to three quarters of the documents' share."""
        spare = min(tokens, max(self.question - type(self).question, 0))
        taken = min(tokens - spare, self.passages * 3 // 4)
        return replace(self, question=self.question - spare, passages=self.passages - taken)

    def scaled(self, factor: float) -> Self:
        return type(self)(*(int(share * factor) for share in astuple(self)))
