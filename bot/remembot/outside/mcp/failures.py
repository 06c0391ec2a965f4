"""Why a server is out of reach, in our own words: the SDK's may quote a header or a result."""

from remembot.outside.mcp.config import Entry


class Lost(Exception):
    """A call got no usable answer, so it may or may not have run."""


def explain(error: BaseException, entry: Entry, status: int | None) -> str:
    """The cause, a semicolon and the fix."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it did not answer in time; see whether it is stuck, or still downloading itself"
    if entry.command:
        if isinstance(error, OSError):
            return 'its program or folder was not found; check "command" and "cwd", or give the full path'
        return (
            'it exited, or does not speak MCP; run its command by hand, and give it what it needs under "env"'
        )
    if status in (401, 403):
        return f'it refused the login (HTTP {status}); check its "headers"'
    if status is None:
        return 'it cannot be reached; check its "url", and that it runs'
    if status >= 500:
        return f"it answered with HTTP {status}; see its log"
    return f'it does not answer in MCP (HTTP {status}); check that "url" is its streamable HTTP address'
