"""All that the rest of the program knows about a platform."""

import pkgutil
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from remembot.base.contract import SharedAdapter
from remembot.base.keys import IdPatterns
from remembot.base.settings import Settings
from remembot_adapters.shared.findings import Finding


@dataclass(frozen=True)
class Account:
    """A bot whose token works."""

    token: Finding
    switches: list[Finding]
    invitation: str = ""
    claiming: str = ""
    """How to send it an owner's code, with `{code}` in the code's place."""


@dataclass(frozen=True)
class Service:
    """For a platform that `remembot run` connects to. The functions take its own `settings`."""

    settings: type[Settings]
    connect: Callable[[Any], AbstractAsyncContextManager[SharedAdapter]]
    look_up: Callable[[Any], Awaitable[Account]]
    """Checks the token and the bot's switches. Raises SetupError."""
    directions: str
    """How to get a token."""


@dataclass(frozen=True)
class Platform:
    """Its package imports no client library until one of its functions is called."""

    name: str
    """Starts its keys, and the names of its settings."""
    ids: IdPatterns
    service: Service | None = None

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def token(self) -> str:
        """The setting that turns it on."""
        return f"{self.name}_token"


def lazily(function: str) -> Callable[[Any], Any]:
    """`module:name`, imported at its first call."""
    return lambda settings: pkgutil.resolve_name(function)(settings)
