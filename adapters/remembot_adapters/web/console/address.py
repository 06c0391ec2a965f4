"""Where the console is."""

from yarl import URL

from remembot.base.errors import SetupError

ROOT = "/console"


def public_origin(setting: str | None) -> URL | None:
    if setting is None:
        return None
    url = URL(setting)
    if url.path.rstrip("/") not in ("", ROOT):
        raise SetupError(
            f"REMEMBOT_CONSOLE_URL has a path, but the console is always at {ROOT}. Write it as https://host."
        )
    return url.origin()


def sign_in_link(origin: str, token: str) -> str:
    return f"{origin}{ROOT}/sign-in?token={token}"
