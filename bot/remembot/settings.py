"""Settings, from the environment or a `.env` file in the working folder. docs/settings.md describes each."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from remembot.errors import SetupError
from remembot.variables import PREFIX, read_variables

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


def _keys(pattern: str, expected: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    keys = []
    for place, entry in enumerate(filter(str.strip, re.split("[,，;]", value)), 1):
        platform, colon, rest = entry.partition(":")
        keys.append(platform.strip().lower() + colon + rest.strip())
        if not re.fullmatch(pattern, keys[-1]):
            raise ValueError(
                f"has a bad entry (number {place}). List {expected}, with commas between; "
                "the bot tells a stranger their key"
            )
    return keys


def _log_level(name: str) -> str:
    if name.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"):
        raise ValueError("is not a log level. Use DEBUG, INFO, WARNING, ERROR or CRITICAL")
    return name.upper()


_USER_KEY = r"(discord|telegram):[0-9]+|terminal:.+"
_ANY_KEY = rf"{_USER_KEY}|telegram:-?[0-9]+(:[0-9]+)?|\*"
_user_keys = partial(_keys, _USER_KEY, "user keys such as telegram:12345 or discord:67890 (not names or *)")
_any_keys = partial(_keys, _ANY_KEY, "* or keys such as telegram:-10012345 or discord:67890 (not names)")

Token = Annotated[SecretStr, AfterValidator(_token)]
HttpUrl = Annotated[str, AfterValidator(lambda url: _url(("http", "https"), url).rstrip("/"))]
WebSocketUrl = Annotated[str, AfterValidator(partial(_url, ("ws", "wss")))]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_url)]
LocalPath = Annotated[Path, AfterValidator(_local_path)]
UserKeys = Annotated[frozenset[str], NoDecode, BeforeValidator(_user_keys)]
AnyKeys = Annotated[frozenset[str], NoDecode, BeforeValidator(_any_keys)]
LogLevel = Annotated[str, AfterValidator(_log_level)]


class Settings(BaseSettings):
    """Built directly, this holds its arguments and the defaults. Only `load_settings` reads variables."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        extra="ignore",
        populate_by_name=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    telegram_token: Token | None = Field(None, validation_alias="TELEGRAM_BOT_TOKEN")
    telegram_api_url: HttpUrl = "https://api.telegram.org"
    telegram_webhook_url: HttpUrl | None = None
    discord_token: Token | None = Field(None, validation_alias="DISCORD_BOT_TOKEN")
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: WebSocketUrl | None = None
    discord_shards: int = Field(1, ge=1, le=4096)
    discord_shard_ids: str | None = None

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

    database_url: DatabaseUrl | None = None
    data_dir: LocalPath = Field(default_factory=lambda: platformdirs.user_data_path("remembot"))
    postgres_bin: LocalPath | None = None

    owners: UserKeys = frozenset()
    allow: AnyKeys = frozenset()
    rate_limits: bool = True
    messages_per_minute: int = Field(30, ge=0)
    daily_tokens_per_person: int = Field(1_000_000, ge=0)
    daily_tokens: int = Field(0, ge=0)

    consolidate_every: PositiveFloat = 60
    consolidate_idle: float = Field(600, ge=0)
    background_jobs: int = Field(3, ge=1, le=256)
    transcript_days: float | None = Field(None, ge=1, le=36500)

    chunk_size: int = Field(1000, ge=100, le=20000)
    chunk_overlap: int = Field(200, ge=0)
    refresh_hours: float = Field(24, ge=0, le=87600)

    http_host: str = Field("127.0.0.1", min_length=1)
    http_port: int = Field(8321, ge=0, le=65535)
    console_url: HttpUrl | None = None
    log_level: LogLevel = "INFO"
    log_json: bool = False

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


def variable_names() -> dict[str, str]:
    """Each field's one variable."""
    fields = Settings.model_fields
    return {name: str(field.validation_alias or PREFIX + name.upper()) for name, field in fields.items()}


def load_settings() -> Settings:
    names = variable_names()
    source = EnvSettingsSource(Settings)
    variables = read_variables(set(names.values()), Path(".env"))
    source.env_vars = {name.lower(): value for name, value in variables.items()}
    try:
        return Settings(**source())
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
