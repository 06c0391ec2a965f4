"""The bot's own words. A language is one TOML file here; whatever it lacks is said in English."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any


@cache
def catalogues() -> dict[str, dict[str, str]]:
    files = (file for file in resources.files(__name__).iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml").lower(): _flat(tomllib.loads(file.read_text("utf-8")))
        for file in files
    }


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


class Words:
    """`say = Words("zh-CN"); say("new.done")`. The results are Markdown: pass users' text through `text.inline`."""

    def __init__(self, language: str | None) -> None:
        tag = (language or "en").lower().replace("_", "-")
        self._catalogues = [
            catalogues()[name] for name in (tag, tag.partition("-")[0], "en") if name in catalogues()
        ]

    def __call__(self, key: str, /, **values: object) -> str:
        for catalogue in self._catalogues:
            if key in catalogue:
                return catalogue[key].format(**values)
        raise KeyError(key)
