"""Settings, from the environment or a `.env` file in the working folder. docs/running/settings.md describes each."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar, TypeVar
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from remembot.base.environment import PREFIX, read_variables
from remembot.base.errors import SetupError
from remembot.base.keys import EVERYONE, KeyGrammar
from remembot.base.recipients import recipient
from remembot.base.zones import zone_named

# A validator's message follows the variable's name, and never repeats the value.


def _token(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("holds a space or a character that no token has. Paste it again, on its own")
    return secret


def _url(schemes: tuple[str, str], url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(
            f"is not a URL. Write it as {schemes[0]}://host:port/path or {schemes[1]}://host/path"
        )
    return url


def _database_url(secret: SecretStr) -> SecretStr:
    import psycopg

    try:
        psycopg.conninfo.conninfo_to_dict(secret.get_secret_value())
    except (psycopg.Error, UnicodeError):
        raise ValueError(
            "is not a PostgreSQL connection string. Write it as postgresql://user:password@host/database, "
            "with any punctuation in the password percent-encoded"
        ) from None
    return secret


def _local_path(path: Path) -> Path:
    try:
        os.fsencode(path)
        return path.expanduser().absolute()
    except UnicodeError:
        raise ValueError("has a character that this locale cannot write. Set LC_ALL=C.UTF-8") from None
    except RuntimeError:
        raise ValueError("starts with the home folder of an unknown user. Write the path in full") from None


def _zone(name: str) -> str:
    if not (zone := zone_named(name)):
        raise ValueError("is not a time zone. Write it as Europe/Lisbon or America/New_York")
    return zone


def _recipient(text: str) -> str:
    try:
        recipient(text)
    except SetupError:
        raise ValueError(
            "is not a public key. Give one that starts with age1, ssh-ed25519 or ssh-rsa"
        ) from None
    return text


def _speech_model(choice: str) -> str:
    url, _, name = choice.partition("#")
    if choice == "openai:" or ("://" in url and not name):
        raise ValueError("names no model. Write it as openai:MODEL or http://host:port/v1#MODEL")
    return f"{_url(('http', 'https'), url).rstrip('/')}#{name}" if "://" in url else choice


def _log_level(name: str) -> str:
    if name.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"):
        raise ValueError("is not a log level. Use DEBUG, INFO, WARNING, ERROR or CRITICAL")
    return name.upper()


Token = Annotated[SecretStr, AfterValidator(_token)]
HttpUrl = Annotated[str, AfterValidator(lambda url: _url(("http", "https"), url).rstrip("/"))]
WebSocketUrl = Annotated[str, AfterValidator(partial(_url, ("ws", "wss")))]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_url)]
LocalPath = Annotated[Path, AfterValidator(_local_path)]
LogLevel = Annotated[str, AfterValidator(_log_level)]


class Settings(BaseModel):
    """Built directly, this holds its arguments and the defaults. Only `read_settings` reads variables."""

    model_config = ConfigDict(
        populate_by_name=True, validate_default=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    key_grammar: ClassVar[KeyGrammar] = KeyGrammar({})
    """That of the platforms, whose own settings come with it in a subclass."""

    openai_key: Token | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_url: HttpUrl | None = Field(None, validation_alias="OPENAI_BASE_URL")
    model: str | None = None
    memory_model: str | None = None
    vision_model: str | None = None
    context_tokens: int = Field(32768, ge=2048)
    model_timeout: PositiveFloat | None = None
    model_thinks_first: bool = False
    fallback_model: str | None = None
    fallback_url: HttpUrl | None = None
    fallback_key: Token | None = None
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    embedder_key: Token | None = None
    speech_model: Annotated[str, AfterValidator(_speech_model)] | None = None
    speech_key: Token | None = None
    speech_minutes: int = Field(15, ge=1, le=240)

    database_url: DatabaseUrl | None = None
    data_dir: LocalPath = Field(default_factory=lambda: platformdirs.user_data_path("remembot"))
    postgres_bin: LocalPath | None = None

    backup_dir: LocalPath | None = None
    backup_keep: int = Field(7, ge=0, le=1000)
    backup_hours: float = Field(24, ge=0.001, le=8760)
    backup_recipient: Annotated[str, AfterValidator(_recipient)] | None = None

    owners: frozenset[str] = frozenset()
    allow: frozenset[str] = frozenset()
    rate_limits: bool = True
    messages_per_minute: int = Field(30, ge=0)
    daily_tokens_per_person: int = Field(1_000_000, ge=0)
    daily_tokens: int = Field(0, ge=0)

    timezone: Annotated[str, AfterValidator(_zone)] | None = None

    consolidate_every: PositiveFloat = 60
    consolidate_idle: float = Field(600, ge=0)
    background_jobs: int = Field(3, ge=1, le=256)
    transcript_days: float | None = Field(None, ge=1, le=36500)

    chunk_size: int = Field(1000, ge=100, le=20000)
    chunk_overlap: int = Field(200, ge=0)
    ocr_languages: str = Field("", pattern=r"^([\w/]+(\+[\w/]+)*)?$")
    refresh_hours: float = Field(24, ge=0, le=87600)

    read_links: bool = True
    search_url: HttpUrl | None = None
    mcp_config: LocalPath | None = None

    http_host: str = Field("127.0.0.1", min_length=1)
    http_port: int = Field(8321, ge=0, le=65535)
    console_url: HttpUrl | None = None
    log_level: LogLevel = "INFO"
    log_json: bool = False

    @field_validator("owners", "allow", mode="before")
    @classmethod
    def _split_keys(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        entries = list(filter(str.strip, re.split("[,，;]", value)))
        if info.field_name == "owners":
            keys, wanted = (
                list(map(cls.key_grammar.person, entries)),
                "user keys such as telegram:12345 or discord:67890 (not names or *)",
            )
        else:
            keys = [
                EVERYONE if entry.strip() == EVERYONE else cls.key_grammar.any(entry) for entry in entries
            ]
            wanted = "* or keys such as telegram:-10012345 or discord:67890 (not names)"
        if None in keys:
            raise ValueError(
                f"has a bad entry (number {keys.index(None) + 1}). List {wanted}, with commas between; "
                "the bot tells a stranger their key"
            )
        return keys


S = TypeVar("S", bound=Settings)


def variable_names(kind: type[Settings]) -> dict[str, str]:
    """Each field's one variable."""
    fields = kind.model_fields
    return {name: str(field.validation_alias or PREFIX + name.upper()) for name, field in fields.items()}


def read_settings(kind: type[S], **instead: str) -> S:
    """`instead` gives fields the text that their variables would. An empty one means the default."""
    names = variable_names(kind)
    variables = read_variables(
        set(names.values()), Path(".env"), {names[f]: text for f, text in instead.items()}
    )
    try:
        return kind.model_validate(
            {field: variables[name] for field, name in names.items() if name in variables}
        )
    except ValidationError as invalid:
        error = invalid.errors()[0]
        field = str(error["loc"][0])
        if error["type"] == "value_error":
            problem = error["ctx"]["error"]
        elif error["type"] == "bool_parsing":
            problem = "is neither on nor off. Set it to one of those"
        else:
            wanted = error["msg"].removeprefix("Input ").partition(", unable")[0]
            problem = f"is not valid: it {wanted}. Change it, or remove it to get the default"
        raise SetupError(f"{names.get(field, field)} {problem}.") from None


def cache_dir() -> Path:
    """Where downloads go, shared by all of this user's installations."""
    return platformdirs.user_cache_path("remembot")
