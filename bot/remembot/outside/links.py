"""The web addresses in a message, as people type and paste them."""

import regex

MOST_LINKS = 3
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
_CODE = regex.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", regex.DOTALL)
# Where a script has no spaces, the sentence goes on right after the address, unless a path is still open.
_ADDRESS = regex.compile(
    rf"""(?: (?i:https?://) | (?<![[\w@./\\-]--[{_UNSPACED}]]) (?= www\.\w | (?:[a-z0-9-]{{1,63}}+\.){{1,8}}+[a-z]{{2,12}}/\w ) )
    (?: (?<=[/=_(#-]|[{_UNSPACED}]) [{_UNSPACED}] | [^\s<>"`|{_UNSPACED}\u3000-\u303f\uff00-\uff65“”‘’«»…—] )++""",
    regex.VERBOSE | regex.V1,
)
_BRACKET = regex.compile(r"[()\[\]]")
_AFTER = ".,;:!?'*_~"


def addresses_in(text: str) -> list[str]:
    """As written, so perhaps with no scheme. Those in code are part of the code."""
    if "/" not in text and "www." not in text:
        return []
    found = (_trimmed(match[0]) for match in _ADDRESS.finditer(_CODE.sub(" ", text)))
    return list(dict.fromkeys(address for address in found if not address.endswith("://")))


def links_to_read(text: str) -> list[str]:
    return sorted(addresses_in(text), key=is_certain, reverse=True)[:MOST_LINKS]


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(" ", text)


def is_certain(address: str) -> bool:
    """False for what may as well be a path, such as `conf.d/main`."""
    return address.lower().startswith(("http://", "https://", "www."))


def with_scheme(address: str) -> str:
    return address if regex.match(r"\w+://", address) else f"https://{address}"


def _trimmed(address: str) -> str:
    """A bracket that the address did not open belongs to the sentence."""
    depth = 0
    for bracket in _BRACKET.finditer(address):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            return address[: bracket.start()].rstrip(_AFTER)
    return address.rstrip(_AFTER)
