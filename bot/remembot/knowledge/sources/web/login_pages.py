"""Telling a login page from the page that was asked for. Servers send both with the status 200."""

import re
from pathlib import Path
from typing import Any

from yarl import URL

from remembot.knowledge.sources.web.links import parse_page

_LOGIN_PART = re.compile(
    r"(?<![a-z])((log|sign)[-_]?[io]n|sso|saml2?|oauth2?|openid|authorize|authenticate)(?![a-z])",
    re.IGNORECASE,
)
_OUTSIDE_CONTENT = (
    "ancestor::header or ancestor::nav or ancestor::aside or ancestor::footer or ancestor::dialog"
)
_CREDENTIAL_FIELDS = f"""//input[not({_OUTSIDE_CONTENT})][
    translate(@type, 'PASWORD', 'pasword') = 'password' or @autocomplete = 'username' or @name = 'SAMLRequest'
]"""
_PROSE = f"""//body//text()[not(
    {_OUTSIDE_CONTENT} or ancestor::a or ancestor::label or ancestor::select or ancestor::script or ancestor::style
)]"""
# Letters of prose. A page with more has something to say, and a login box besides.
_MOST_IN_PLACE, _MOST_AFTER_REDIRECT = 500, 3000


def leads_to_login(asked: URL, target: URL) -> bool:
    """By the address alone: it names a login where the first did not, or it carries the way back."""
    if _place(asked) == _place(target):
        return False
    names_login = _LOGIN_PART.search(_place(target)) and not _LOGIN_PART.search(_place(asked))
    way_back = any(
        value.startswith(("/", "http")) and value.partition("?")[0].endswith(asked.path)
        for name, value in target.query.items()
        if name not in asked.query
    )
    return bool(names_login) or way_back or any(name in target.query for name in ("SAMLRequest", "client_id"))


def is_login_page(path: Path, asked: URL, final: URL) -> bool:
    """Of a page in HTML. It blocks."""
    root: Any = parse_page(path)
    if root is None:
        return leads_to_login(asked, final)
    forwards = [final, *_refresh_targets(root, final)]
    if not (root.xpath(_CREDENTIAL_FIELDS) or any(leads_to_login(asked, url) for url in forwards)):
        return False
    most = _MOST_IN_PLACE if _place(asked) == _place(final) else _MOST_AFTER_REDIRECT
    return sum(len(text.strip()) for text in root.xpath(_PROSE, smart_strings=False)) < most


def _refresh_targets(root: Any, base: URL) -> list[URL]:
    contents = root.xpath("//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh']/@content")
    try:
        return [base.join(URL(content.partition("=")[2].strip("'\" "))) for content in contents[:1]]
    except ValueError:
        return []


def _place(url: URL) -> str:
    return f"{url.raw_host}{url.path.rstrip('/')}"
