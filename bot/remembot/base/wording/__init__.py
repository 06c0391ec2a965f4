"""The bot's own words. A language is one TOML file here; whatever it lacks is said in English."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any

from remembot.base.wording.templates import fill


@cache
def languages() -> list[str]:
    """Their tags, English first."""
    names = (file.name for file in resources.files(__name__).iterdir())
    tags = (name.removesuffix(".toml") for name in names if name.endswith(".toml"))
    return sorted(tags, key=lambda tag: (tag != "en", tag))


@cache
def catalogue(language: str) -> dict[str, str]:
    return _flat(tomllib.loads((resources.files(__name__) / f"{language}.toml").read_text("utf-8")))


def catalogues() -> dict[str, dict[str, str]]:
    return {language: catalogue(language) for language in languages()}


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def in_any_language(key: str) -> set[str]:
    """For a key that lists words which people may type."""
    return {word for words in catalogues().values() if key in words for word in words[key].split(", ")}


class Words:
    """`say = Words("zh-CN"); say("new.done")`. The results are Markdown: pass users' text through `text.inline`.

    Pass counts as numbers, and dates as `Calendar` writes them.
    """

    def __init__(self, language: str | None) -> None:
        tag = (language or "en").lower().replace("_", "-")
        self._own = [name for name in (tag, tag.partition("-")[0]) if name in languages()]
        self.language = self._own[0] if self._own else "en"
        """The catalogue that it speaks from."""
        self.tag = tag if self._own else "en"
        """The same with the person's region, if that is known."""

    def __call__(self, key: str, /, **values: object) -> str:
        for language in self._own:
            if key in catalogue(language):
                return fill(catalogue(language)[key], self.tag, values)
        return fill(catalogue("en")[key], "en", values)
