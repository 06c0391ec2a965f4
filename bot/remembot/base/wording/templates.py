"""Fills in a catalogue's text, with numbers and plurals as CLDR gives them.

    {name}                                   the value as it is
    {count:,}                                a number, with the language's separators
    {count:one=# message|other=# messages}   the form that the number takes, with the number for #

Babel is imported at the first number, not at start-up.
"""

import re
from collections.abc import Mapping
from functools import cache
from string import Formatter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel import Locale

_REGION = re.compile(r"(?<=-)(?:[a-z]{2}|\d{3})\b")


def fill(template: str, tag: str, values: Mapping[str, Any]) -> str:
    text = ""
    for literal, name, spec, _ in Formatter().parse(template):
        # Some dates end in an abbreviation, whose full stop also ends the sentence.
        text += literal.removeprefix(".") if text.endswith(".") else literal
        if name:
            text += _counted(values[name], spec, locale_of(tag)) if spec else str(values[name])
    return text


def forms_in(spec: str) -> dict[str, str]:
    """By CLDR's plural categories."""
    return {"other": "#"} if spec == "," else dict(form.split("=", 1) for form in spec.split("|"))


def _counted(number: float, spec: str, locale: "Locale") -> str:
    from babel.numbers import format_decimal

    forms = forms_in(spec)
    form = forms.get(locale.plural_form(number), forms["other"])
    return form.replace("#", format_decimal(number, locale=locale))


@cache
def locale_of(tag: str, region: str | None = None) -> "Locale":
    """`region` serves where the lower-case tag names none."""
    from babel import Locale, localedata

    language = tag.partition("-")[0]
    named = [found.upper() for found in _REGION.findall(tag)]
    # CLDR's plain English is American, and platforms call the whole world's English `en`.
    usual = "en_GB" if language == "en" else language
    names = [*(f"{language}_{each}" for each in (*named, region) if each), usual, "en"]
    return Locale.parse(next(filter(localedata.exists, names)))
