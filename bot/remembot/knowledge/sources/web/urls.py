"""URLs in the one spelling under which they are stored, and the part of a site that one stands for."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from yarl import URL

from remembot.base.text import clean
from remembot.knowledge.chunks import DocumentRefused

LONGEST_URL = 2000


def parse_url(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text.strip())) if base else URL(text.strip())
        if url.scheme not in ("http", "https") or not url.host or not url.port:
            raise DocumentRefused("url_invalid")
        # It would be stored, and shown to everyone as a source.
        if url.raw_user is not None or url.raw_password is not None:
            raise DocumentRefused("url_has_login")
        url = url.with_path(url.raw_path, encoded=True, keep_query=True)
        spelled = str(url)
    except ValueError:
        raise DocumentRefused("url_invalid") from None
    if len(spelled) > LONGEST_URL or not spelled.isprintable() or " " in spelled:
        raise DocumentRefused("url_invalid")
    return URL(spelled)


def page_name(url: URL) -> str:
    """For people: no scheme, and no percent signs where letters can stand."""
    return clean(url.human_repr().partition("://")[2].removesuffix("/"))


@dataclass(frozen=True)
class Scope:
    """A host, over http or https, and a folder on it."""

    host: str | None
    port: int | None
    folder: str

    @classmethod
    def under(cls, start: URL) -> Self:
        """`/docs`, `/docs/` and `/docs/index.html` all stand for `/docs/`. `/v1.2` is a folder too."""
        is_file = start.suffix[1:].isalpha() and start.suffix != ".x"
        folder = start.path.rpartition("/")[0] if is_file else start.path.rstrip("/")
        return cls(*_server(start), folder + "/")

    def on_host(self, url: URL) -> bool:
        return _server(url) == (self.host, self.port)

    def __contains__(self, url: URL) -> bool:
        escapes = ".." in unquote(url.raw_path).replace("\\", "/").split("/")
        return self.on_host(url) and (url.path + "/").startswith(self.folder) and not escapes

    def after_redirect(self, final: URL) -> "Scope":
        """`/docs/` leading to `/docs/intro`, on this host or another, is still `/docs/`."""
        same_folder = Scope(*_server(final), self.folder)
        return same_folder if final in same_folder else Scope.under(final)


def _server(url: URL) -> tuple[str | None, int | None]:
    return url.raw_host, None if url.is_default_port() else url.port
