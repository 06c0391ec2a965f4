"""The settings as far as they can be read, and as they would be after some changes."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import SecretStr

from remembot.base.errors import SetupError
from remembot.base.logs import configure_logging
from remembot.base.settings import Settings
from remembot_adapters.app.platforms import VARIABLES, AllSettings, load_settings

# For the checks, which put each failure in their own words. A log line would only repeat it.
QUIET = "ERROR"


@dataclass
class Configuration:
    """Everything here goes by a field's name in `Settings`, not by its variable."""

    settings: Settings
    """With the default in place of each fault."""
    faults: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    changes: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls) -> Self:
        """Raises SetupError only if `.env` as a whole is unreadable."""
        names = {variable: name for name, variable in VARIABLES.items()}
        faults: dict[str, str] = {}
        while True:
            try:
                settings, remarks = _load(dict.fromkeys(faults, ""))
            except SetupError as error:
                name = names.get(str(error).split()[0])
                if name is None or name in faults:
                    raise
                faults[name] = str(error)
            else:
                return cls(settings, faults, remarks)

    def trying(self, **changes: str) -> Settings:
        """Raises SetupError if a value is bad. An empty one means the default."""
        return _load(dict.fromkeys(self.faults, "") | self.changes | changes)[0]

    def change(self, **changes: str) -> None:
        self.settings = self.trying(**changes)
        self.changes |= changes

    def to_write(self) -> dict[str, str]:
        return {VARIABLES[name]: value for name, value in self.changes.items()}

    def overridden(self) -> list[str]:
        """The variables whose new value the environment hides."""
        environment = {name.upper(): value.strip() for name, value in os.environ.items()}
        return [name for name, value in self.to_write().items() if environment.get(name, value) != value]


def default_of(name: str) -> Any:
    return AllSettings.model_fields[name].default


def is_secret(name: str) -> bool:
    return SecretStr.__name__ in repr(AllSettings.model_fields[name].annotation)


def log_discreetly(settings: Settings, level: str) -> None:
    secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    configure_logging(level, secrets, as_json=settings.log_json)


def _load(overrides: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """By the bot's own loader, so that a value is judged here exactly as it will be at the start."""
    remarks: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        remarks.append(record.getMessage())
        return False

    log = logging.getLogger("remembot.base.environment")
    log.setLevel(logging.WARNING)
    log.addFilter(keep)
    try:
        return load_settings(**overrides), remarks
    finally:
        log.removeFilter(keep)
