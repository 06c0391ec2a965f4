"""The `mcpServers` file. No message repeats a value from it: it may be secret."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from remembot.base.environment import read_logins
from remembot.base.errors import SetupError
from remembot.base.keys import EVERYONE, KeyGrammar
from remembot.base.settings import HttpUrl
from remembot.base.text import encoding_of

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Entry(BaseModel):
    """Other clients' keys are ignored, `autoApprove` among them."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    name: str
    type: str = ""
    command: str = ""
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: Path = Path()
    url: HttpUrl | None = Field(
        None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False
    )
    headers: dict[str, str] = Field({}, repr=False)

    allow: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset([EVERYONE])
    read_only: frozenset[str] = Field(
        frozenset(), validation_alias=AliasChoices("readOnly", "readonly", "read_only")
    )
    seconds: float = Field(60, gt=0, le=600, validation_alias="timeoutSeconds")

    @field_validator("allow", "tools", "read_only", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError('is not a list. Write ["*"] for all')
        return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value

    @field_validator("env", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {name: json.dumps(it) if isinstance(it, bool) else it for name, it in value.items()}


def read_config(path: Path, keys: KeyGrammar) -> list[Entry]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check REMEMBOT_MCP_CONFIG.") from None
    try:
        text = content.decode(encoding_of(content)).removeprefix("\N{BYTE ORDER MARK}")
        whole = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(path, pairs))
    except UnicodeError:
        raise SetupError(f"{path} is not UTF-8. Save it as that.") from None
    except json.JSONDecodeError as error:
        raise SetupError(
            f"{path} is not JSON at line {error.lineno}, column {error.colno}. "
            "Use straight double quotes, no comments, and no comma before a closing bracket."
        ) from None
    servers = whole.get("mcpServers", whole.get("servers")) if isinstance(whole, dict) else None
    if not isinstance(servers, dict) or not all(isinstance(each, dict) for each in servers.values()):
        raise SetupError(
            f'{path} lists no servers. Write it as {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.'
        )
    entries = []
    for name, written in servers.items():
        try:
            if not written.get("disabled") and written.get("enabled", True):
                entries.append(_entry(name, written, path.parent, keys))
        except ValueError as problem:
            raise SetupError(f"In {path}, the server {name!r} {problem}.") from None
    return entries


def _without_repeats(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if len(found := dict(pairs)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise SetupError(f"{path} has {repeated!r} twice in one place. Remove or rename one.")
    return found


def _entry(name: str, written: dict[str, Any], folder: Path, keys: KeyGrammar) -> Entry:
    try:
        given = {key: _expanded(value) for key, value in written.items() if value is not None}
        entry = Entry.model_validate(given | {"name": name})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        problem = error["msg"].removeprefix("Value error, ").replace("Input should be", "should be", 1)
        raise ValueError(f'has a bad "{error["loc"][0]}". It {problem}') from None
    if bool(entry.command) == bool(entry.url):
        raise ValueError('has both or neither of "command" and "url". Give it one')
    if entry.type == "sse":
        raise ValueError(
            "uses the old SSE transport. Give its streamable HTTP address, which often ends in /mcp"
        )
    allow = {EVERYONE if key == EVERYONE else keys.any(key) for key in entry.allow}
    if None in allow:
        raise ValueError(
            'has a bad "allow". List "*" or keys such as telegram:12345 or discord:67890, not names'
        )
    # A server may answer at /mcp/ and not at /mcp.
    url = entry.url and next(given[key] for key in ("url", "serverUrl", "httpUrl") if key in given)
    return entry.model_copy(
        update={"allow": frozenset(allow), "cwd": folder / entry.cwd.expanduser(), "url": url}
    )


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(inner) for inner in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(found: re.Match[str]) -> str:
    name = found[1].upper()
    if (value := read_logins(name, Path(".env")).get(name) or found[2]) is None:
        raise ValueError(f"needs the variable {found[1]}. Set it in the environment or in .env")
    return value
