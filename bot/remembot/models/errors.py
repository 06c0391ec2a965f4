"""Failures of a model or an embedder. Their messages are our own words, so they are safe to log."""

from typing import Literal

Reason = Literal["unreachable", "refused", "busy", "bad_output"]


class ModelError(Exception):
    def __init__(self, reason: Reason, message: str = "") -> None:
        super().__init__(message or reason)
        self.reason: Reason = reason


class ContextOverflow(ModelError):
    """The prompt was too long for the model. The caller shrinks it and asks again."""

    def __init__(self, message: str = "the prompt is too long for the model") -> None:
        super().__init__("refused", message)


class EmbedderError(Exception):
    """No vectors just now. Search carries on by keyword."""
