"""Telling files that are no documents from documents that cannot be read."""

import mimetypes
from pathlib import PurePath

MEDIA_REFUSALS = ("is_image", "is_audio", "is_video", "is_archive")
_OTHERS = frozenset(
    """
    .7z .apk .bin .bz2 .class .db .deb .dll .dmg .dylib .exe .flac .gz .iso .jar .m4a .mkv .o .ogg .otf .psd
    .pyc .rar .rpm .so .sqlite .tar .tgz .ttf .wasm .webp .whl .woff .woff2 .xz .zip .zst
    """.split()  # noqa: SIM905
)


def plainly_no_document(name: str) -> bool:
    """A picture, sound, film, font, archive or program."""
    suffix = PurePath(name).suffix.lower()
    kind = mimetypes.types_map.get(suffix, "")
    return suffix in _OTHERS or kind.startswith(("image/", "audio/", "video/", "font/"))


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # the second marks an Office lock file
