"""Settings, from the environment or a `.env` file in the working folder. docs/settings.md describes each."""

from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import Field, PositiveFloat, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Keys = Annotated[frozenset[str], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REMEMBOT_", extra="ignore", populate_by_name=True)

    telegram_token: SecretStr | None = Field(None, validation_alias="TELEGRAM_BOT_TOKEN")
    telegram_api_url: str = "https://api.telegram.org"
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_BOT_TOKEN")
    discord_api_url: str | None = None
    discord_gateway_url: str | None = None

    openai_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    model: str | None = None
    memory_model: str | None = None
    context_tokens: int = Field(8192, ge=2048)
    embedder: str = "Xenova/all-MiniLM-L6-v2"

    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("remembot"))
    postgres_bin: Path | None = None

    owners: Keys = frozenset()
    allow: Keys = frozenset()
    rate_limits: bool = True

    consolidate_every: PositiveFloat = 60
    consolidate_idle: float = Field(600, ge=0)

    http_port: int = Field(8321, ge=0, le=65535)
    log_level: str = "INFO"


def load_settings() -> Settings:
    return Settings()


def cache_dir() -> Path:
    """Where downloads go, shared by all of this user's installations."""
    return platformdirs.user_cache_path("remembot")
