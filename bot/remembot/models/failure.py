"""What went wrong with one request, in the terms that decide what to try next."""

import re
from dataclasses import dataclass, field

from remembot.models.errors import ContextOverflow, ModelError, Reason

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|range of input length|(prompt|input) is too (long|large)"
    r"|maximum (model|prompt) length|exceeds the maximum number of tokens"
)
# Not `insufficient_quota`: DashScope says that for a per-minute limit too.
_UNPAID = re.compile(r"credit_balance|spend_limit|usage_limit|arrearage|insufficient balance")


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

    def public(self) -> ModelError:
        return ContextOverflow(str(self)) if self.overflow else ModelError(self.reason, str(self))


def refusal(status: int, detail: str, retry_after: float = 0) -> Failure:
    detail = detail.lower()

    def lasting(summary: str, overflow: bool = False) -> Failure:
        return Failure("refused", summary, False, status, overflow, detail=detail)

    def passing(reason: Reason, summary: str) -> Failure:
        return Failure(reason, summary, True, status, retry_after=retry_after, detail=detail)

    out_of_quota = "insufficient_quota" in detail and "openai.com" in detail
    if status == 402 or out_of_quota or _UNPAID.search(detail):
        return lasting("the account is out of credit; check its billing")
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
