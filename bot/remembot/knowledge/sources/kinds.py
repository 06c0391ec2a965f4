"""The kinds of source, and which one the operator means by what they typed."""

import os
import re
from pathlib import Path

from yarl import URL

from remembot.base.masking import mask_secrets
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.confluence.space import Space, is_space_front, space_address
from remembot.knowledge.sources.connector import Connector
from remembot.knowledge.sources.database.rows import Query
from remembot.knowledge.sources.exports import Export, is_export
from remembot.knowledge.sources.file_names import origin_of, path_of
from remembot.knowledge.sources.folders import File, Folder
from remembot.knowledge.sources.logins import Login
from remembot.knowledge.sources.table import Kind, KnownSource
from remembot.knowledge.sources.web.connectors import Page, WholeSite
from remembot.knowledge.sources.web.urls import parse_url

CONNECTORS: dict[Kind, type[Connector]] = {
    "file": File,
    "folder": Folder,
    "page": Page,
    "site": WholeSite,
    "database": Query,
    "confluence": Space,
    "export": Export,
}


def source_meant(
    target: str, kind: Kind | None = None, query: str | None = None
) -> tuple[KnownSource, Login | None]:
    """With the password that was typed into a database's address, if any. It blocks."""
    if query is not None:
        from remembot.knowledge.sources.database.connection import database_address

        address, login = database_address(target)
        return KnownSource("database", address, query.strip()), login
    if "://" in target:
        if re.match(r"(postgres(ql)?|sqlite|mysql|mariadb)\b", target):
            raise DocumentRefused("query_missing")
        url = _web_address(target)
        # On Cloud, a space's front page has no text for a crawler.
        if kind == "confluence" or (str(url.host).endswith(".atlassian.net") and is_space_front(url)):
            return KnownSource("confluence", space_address(url)), None
        return KnownSource(kind or "page", str(url)), None
    if not target:  # an unset shell variable must not publish the working folder
        raise DocumentRefused("path_missing")
    path = path_of(address := origin_of(Path(target)))
    is_folder = os.path.isdir(path)  # noqa: PTH112 (reading it as a file names the cause of an error)
    return KnownSource("folder" if is_folder else "export" if is_export(path) else "file", address), None


def without_secrets(target: str) -> str:
    """For naming a target that was refused, and so may be misspelt in any way."""
    return re.sub(r"\?.*", "", re.sub(r"(:/*)[^/].*@", r"\1", target)) if ":" in target else target


def _web_address(target: str) -> URL:
    url = parse_url(target)
    if mask_secrets(url.query_string) != url.query_string:
        raise DocumentRefused("url_has_token")
    return url
