"""Telling files that are no documents from documents that cannot be read."""

import mimetypes
from collections.abc import Collection
from pathlib import PurePath

MEDIA_REFUSALS = ("is_image", "is_audio", "is_video", "is_archive")
_OTHERS = frozenset(
    """
    .7z .apk .bin .bz2 .class .db .deb .dll .dmg .dylib .exe .flac .gz .iso .jar .m4a .mkv .o .ogg .otf .psd
    .pyc .rar .rpm .so .sqlite .tar .tgz .ttf .wasm .webp .whl .woff .woff2 .xz .zip .zst
    """.split()  # noqa: SIM905
)
PAGE_MACHINERY = (".css", ".js", ".mjs", ".map")


def plainly_no_document(name: str) -> bool:
    """A picture, sound, film, font, archive or program."""
    suffix = PurePath(name).suffix.lower()
    kind = mimetypes.types_map.get(suffix, "")
    return suffix in _OTHERS or kind.startswith(("image/", "audio/", "video/", "font/"))


def machinery_among(names: Collection[str]) -> set[str]:
    """Stylesheets and scripts, if there are web pages for them to serve. With none, they are someone's code."""
    if not any(name.lower().endswith((".html", ".htm", ".xhtml")) for name in names):
        return set()
    # Chrome saves a page's scripts as app.js.download.
    return {name for name in names if name.lower().removesuffix(".download").endswith(PAGE_MACHINERY)}


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # the second marks an Office lock file
