"""The spelling under which a path is stored, and the name that its document gets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from remembot.base.text import clean


def origin_of(path: Path) -> str:
    """Bytes of a name that are not text are spelt out."""
    return os.path.abspath(path).encode(errors="backslashreplace").decode()  # noqa: PTH100 (links stay links)


def path_of(origin: str) -> Path:
    return Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), origin))


class FileNames:
    """Everyone sees a name, so it shows no more of the path than it takes to tell files apart."""

    def __init__(self, by_origin: Mapping[str, str]) -> None:
        self._by_origin = dict(by_origin)
        self._taken = set(by_origin.values())

    def of(self, path: Path, root: Path) -> str:
        if name := self._by_origin.get(origin_of(path)):
            return name
        shortest = len(path.relative_to(root).parts)
        names = (clean("/".join(path.parts[-count:])) for count in range(shortest, len(path.parts)))
        return next((name for name in names if name not in self._taken), origin_of(path))

    def take(self, origin: str, name: str) -> None:
        self._by_origin[origin] = name
        self._taken.add(name)

    def release(self, origin: str) -> None:
        self._taken.discard(self._by_origin.pop(origin, ""))
