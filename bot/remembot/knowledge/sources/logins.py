"""A source's credentials. Only their name is stored: they are read from the environment at each sync."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path

from remembot.base.environment import LOGIN_PREFIX, read_logins
from remembot.base.errors import SetupError
from remembot.knowledge.chunks import DocumentRefused


@dataclass(frozen=True)
class Login:
    secret: str = field(repr=False)
    user: str = ""
    header: str = ""
    """The HTTP header that carries the secret, if it is not the usual one."""

    @property
    def headers(self) -> dict[str, str]:
        if self.header:
            return {self.header: self.secret}
        if self.user:
            return {
                "Authorization": f"Basic {base64.b64encode(f'{self.user}:{self.secret}'.encode()).decode()}"
            }
        return {"Authorization": f"Bearer {self.secret}"}


def read_login(name: str) -> Login:
    stem = f"{LOGIN_PREFIX}{name.upper()}_"
    try:
        variables = read_logins(stem, Path(".env"))
    except SetupError as error:
        raise DocumentRefused("login_unreadable", cause=str(error)) from None
    user, password, token, header = (
        variables.get(stem + part, "") for part in ("USER", "PASSWORD", "TOKEN", "HEADER")
    )
    if not (password or token):
        raise DocumentRefused("login_missing", stem=stem)
    if not re.fullmatch(r"[A-Za-z0-9_-]*", header):
        raise DocumentRefused("login_bad_header", stem=stem)
    return Login(password or token, user, header)
