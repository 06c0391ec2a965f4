"""Says what is wrong with a key that the operator typed."""

import re

from remembot.base.keys import KeyGrammar, tidy_key
from remembot.db.pool import Connection, fetch_column

_KNOWN = """
    select key from unnest(%s::text[]) typed (key)
    where exists (select from people where key = typed.key)
    or exists (select from chats where typed.key in (key, parent, server))
"""


async def known(conn: Connection, keys: list[str]) -> list[str]:
    """Those of people whom the bot has met, and places where it has been."""
    return await fetch_column(conn, _KNOWN, [keys])


async def misspelling(conn: Connection, grammar: KeyGrammar, text: str) -> str | None:
    """None for a well-formed key. `50` and `telegram:050` are never taken for `telegram:50`: that may be a stranger."""
    if grammar.any(text) or await known(conn, [tidy_key(text)]):
        return None
    mended = re.sub(r"\b0+(?=[0-9])", "", tidy_key(text))
    guesses = [mended, *(f"{platform}:{mended}" for platform in grammar.platforms)]
    if likely := await known(conn, guesses) or [key for key in guesses[:1] if grammar.any(key)]:
        return f"That is not a key. Did you mean {' or '.join(likely)}?"
    return "That is not a key. Write it as telegram:12345 or discord:67890; the bot tells a stranger theirs."
