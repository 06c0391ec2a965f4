"""A number as a spreadsheet shows it."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]0+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(number: float, code: str) -> str:
    """With its currency, unit and rounding. Fractions and powers of ten are written as plain numbers."""
    tokens, signed = _section(number, code)
    # Excel's precision, which hides binary rounding.
    value = abs(Decimal(f"{number:.15g}" if isinstance(number, float) else number)) * 100 ** tokens.count("%")
    sign = "-" if signed and number < 0 else ""
    places = [place for place, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        return "".join(map(_literal, tokens)).strip() or f"{number:.15g}"
    start, end = places[0] - (tokens[places[0] - 1 : places[0]] == (".",)), places[-1] + 1
    while tokens[end : end + 1] == (",",):  # in thousands, which only a unit such as "k" would show
        value, end = value / 1000, end + 1
    body, after = (
        tokens[start : places[-1] + 1],
        [token for token in tokens[end:] if not re.match(r"[eE][+-]", token)],
    )
    if len(after) < len(tokens[end:]) or "/" in tokens[start : end + 1] or body[0].lower() == "general":
        figures, after = (
            f"{value.normalize():f}",
            [token for token in after if token not in set("/123456789")],
        )
    else:
        figures = _figures(value, body)
    return sign + "".join([*map(_literal, tokens[:start]), figures, *map(_literal, after)]).strip()


@lru_cache(1000)
def _sections(code: str) -> list[tuple[str, ...]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return [tuple(tokens) for tokens in sections if "@" not in tokens] or [("General",)]


def _section(number: float, code: str) -> tuple[tuple[str, ...], bool]:
    """The part of the code that applies, and whether a minus has to be added to it."""
    sections = _sections(code)
    if _CONDITION.search(code):
        for tokens in sections:
            condition = _CONDITION.search("".join(tokens))
            if not condition or _COMPARE[condition[1]](number, float(condition[2])):
                return tokens, "-" not in map(_literal, tokens)
    if number < 0 and len(sections) > 1:
        return sections[1], not {"-", "("} & set(
            "".join(map(_literal, sections[1]))
        )  # red alone does not show
    return sections[2 if number == 0 and len(sections) > 2 and "0" in sections[2] else 0], True


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _figures(value: Decimal, body: tuple[str, ...]) -> str:
    point = body.index(".") if "." in body else len(body)
    decimals = [token for token in body[point:] if token in _DIGITS]
    whole, _, fraction = f"{value.quantize(Decimal(10) ** -len(decimals), context=_ROUNDING):f}".partition(
        "."
    )
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    whole = whole.zfill(body[:point].count("0"))
    if "," in body[:point]:
        whole = f"{int(whole):,}"
    else:  # such as 000-0000, filled from the right
        digits, written = list(whole), list[str]()
        for token in reversed(body[1:point]):
            written += [_literal(token)] if token not in _DIGITS else [digits.pop()] if digits else []
        whole = "".join(digits + written[::-1])
    return f"{whole}.{fraction}" if fraction else whole
