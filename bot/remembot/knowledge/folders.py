"""Finding the files in a folder, and the spelling under which a path is stored."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from remembot.knowledge.chunks import Refused
from remembot.knowledge.ingest import unreadable


def walk(root: Path, skipped: Path) -> Iterator[tuple[Path, Refused | None]]:
    """Each file once, and each thing that could not be looked at. `skipped` is the data folder."""
    inside, skipped = Path(os.path.realpath(root)), Path(os.path.realpath(skipped))
    seen: set[Path] = set()
    waiting, links = deque([root]), deque[Path]()
    while waiting or links:
        # Links come last, so that a file goes by its own name.
        path = (waiting or links).popleft()
        real = Path(os.path.realpath(path))
        if real in seen or (real.is_relative_to(skipped) and skipped.is_relative_to(inside)):
            continue
        seen.add(real)
        # Whoever can write to a shared folder must not be able to publish the operator's other files.
        if not real.is_relative_to(inside) or _is_private(real.relative_to(inside)):
            yield path, Refused("link_leaves_folder")
            continue
        try:
            if path.is_dir():
                for entry in sorted(path.iterdir()):
                    if not entry.name.startswith((".", "~$")):  # the second marks an Office lock file
                        (links if entry.is_symlink() else waiting).append(entry)
            elif path.is_file():
                yield path, None
        except OSError as error:
            yield path, unreadable(error)


def _is_private(relative: Path) -> bool:
    # Kubernetes mounts files as links into a folder whose name starts with two dots.
    return any(part.startswith(".") and not part.startswith("..") for part in relative.parts)


def origin_of(path: Path) -> str:
    """Bytes of a name that are not text are spelt out."""
    return os.path.abspath(path).encode(errors="backslashreplace").decode()  # noqa: PTH100 (links stay links)


def path_of(origin: str) -> Path:
    return Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), origin))
