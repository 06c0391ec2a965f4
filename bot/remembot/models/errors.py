"""Failures of a model or an embedder, and what a server's refusal means. Their messages are our own words, so they are safe to log."""

import re
from dataclasses import dataclass, field
from typing import Literal

Reason = Literal["unreachable", "refused", "busy", "bad_output", "filtered"]
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|range of input length|(prompt|input) (\(\d+ tokens\) )?is too (long|large)"
    r"|maximum (model|prompt) length|exceeds the maximum number of tokens"
)
_FILTERED = re.compile(
    r"content exists risk|data_?inspection_?failed|content[_ ](filter|policy|management policy)|prohibited_content"
    r"|requires moderation|input was flagged|invalid_prompt|inappropriate content|敏感内容"
)
# Not `insufficient_quota`: DashScope says that for a per-minute limit too.
_UNPAID = re.compile(r"credit_balance|spend_limit|usage_limit|arrearage|insufficient balance")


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


@dataclass(eq=False)
class Failure(Exception):
    """Stays inside this package, because `detail` is the provider's text and may quote a prompt or a key."""

    reason: Reason
    summary: str
    transient: bool = True
    status: int | None = None
    overflow: bool = False
    retry_after: float = 0
    detail: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.summary if self.status is None else f"HTTP {self.status}: {self.summary}"

    @property
    def malformed(self) -> bool:
        """The server understood who is asking, and objects to something in the request."""
        return self.status in (400, 413, 415, 422, 501)

    @property
    def may_be_about_form(self) -> bool:
        """Local servers also answer 500, and routers 404, to an option that they lack."""
        return (
            self.reason != "filtered" and not self.overflow and (self.malformed or self.status in (404, 500))
        )

    def public(self) -> ModelError:
        return ContextOverflow(str(self)) if self.overflow else ModelError(self.reason, str(self))


def filtered(status: int | None) -> Failure:
    return Failure(
        "filtered", "the provider refuses something that was said; that text is set aside", False, status
    )


def refusal(status: int, detail: str, retry_after: float = 0) -> Failure:
    detail = detail.lower()

    def lasting(summary: str, overflow: bool = False) -> Failure:
        return Failure("refused", summary, False, status, overflow, detail=detail)

    def passing(reason: Reason, summary: str) -> Failure:
        return Failure(reason, summary, True, status, retry_after=retry_after, detail=detail)

    out_of_quota = "insufficient_quota" in detail and "openai.com" in detail
    if status == 402 or out_of_quota or _UNPAID.search(detail):
        return lasting("the account is out of credit; check its billing")
    if status == 451 or (status not in (401, 429) and _FILTERED.search(detail)):
        return filtered(status)
    if status in (401, 403):
        return lasting("the key was refused; check the API key and what it may use")
    if status == 413 or (status != 429 and _OVERFLOW.search(detail)):
        return lasting("the prompt is too long; set REMEMBOT_CONTEXT_TOKENS to the model's context", True)
    if status in (404, 405):
        return lasting("no such model; check its name, and that the base URL ends as it should (/v1)")
    if status in (429, 503, 529):
        return passing("busy", "the server is overloaded or limiting requests")
    if status == 408 or status >= 500:
        return passing("unreachable", "the server failed; see its log or status page")
    return lasting("the request was refused; check the model's name and see the server's log")
