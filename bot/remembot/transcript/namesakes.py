"""Names as a model is given them."""

from collections import defaultdict
from collections.abc import Iterable

from remembot.base.text import quote
from remembot.search.spelling import fold


class Names:
    def __init__(self, speakers: Iterable[tuple[int | None, str | None]]) -> None:
        self._bearers = defaultdict[str, set[int]](set)
        for id, name in speakers:
            if id is not None:
                self._bearers[fold(name or "").strip()].add(id)

    def __call__(self, id: int | None, name: str) -> str:
        """With a number where two people have it. That stands outside the quotes, so no name can fake it."""
        return f"{quote(name)} #{id}" if self._bearers[fold(name).strip()] - {id} else quote(name)
