"""A restriction on viewing holds for everything under it, though Confluence reports it only where it was set."""

from collections.abc import Awaitable, Callable

LookUp = Callable[[str], Awaitable[tuple[bool, str | None]]]
"""Takes an id, and gives whether it is restricted in its own right, and its parent's id."""


class Restrictions:
    """Asks about each page once, however deep the tree is."""

    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up
        self._known: dict[str, bool] = {}

    async def apply_to(self, id: str) -> bool:
        chain: dict[str, None] = {}
        above: str | None = id
        restricted = False
        while above and not restricted:
            if above in self._known or above in chain:  # a circle has no top that is known to be open
                restricted = self._known.get(above, True)
                break
            chain[above] = None
            restricted, above = await self._look_up(above)
        self._known |= dict.fromkeys(chain, restricted)
        return restricted
