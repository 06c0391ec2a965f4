"""The HTTP side of an OpenAI-compatible server, for every kind of model."""

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

import aiohttp
import httpx2
import openai
from pydantic import SecretStr

from remembot.models.errors import Failure, refusal

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 6


def connect(url: str | None, key: SecretStr | None, silence: float) -> openai.AsyncOpenAI:
    """Contacts nothing yet. `silence` is how many seconds the server may go without sending a byte."""
    return openai.AsyncOpenAI(
        base_url=_base_url(url or OPENAI_URL),
        api_key=key.get_secret_value() if key else "none",  # the client insists on one
        max_retries=0,
        timeout=openai.Timeout(silence, connect=CONNECT_SECONDS),
        http_client=openai.DefaultAioHttpClient(verify=_certificates()),
    )


@cache
def _certificates() -> ssl.SSLContext:
    """Loaded once for all servers, since that takes a tenth of a second."""
    return httpx2.create_ssl_context()


def _base_url(url: str) -> str:
    """Forgives the two usual slips: the whole endpoint, or only the host."""
    for endpoint in ("/chat/completions", "/embeddings", "/audio/transcriptions"):
        url = url.removesuffix(endpoint)
    return url if urlsplit(url).path else f"{url}/v1"


@contextmanager
def as_failures() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else 0
        raise refusal(error.status_code, str(error.body), seconds) from None
    except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError):
        summary = "no answer; check that the server runs at that URL, or raise REMEMBOT_MODEL_TIMEOUT"
        raise Failure("unreachable", summary) from None
    except openai.APIError as error:
        raise error_in_body(error.body) from None
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise not_the_api() from None


def error_in_body(error: object) -> Failure:
    """For an error that arrives under status 200."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return refusal(int(code) if len(code) == 3 and code.isdecimal() else 500, str(error))


def not_the_api() -> Failure:
    return Failure("bad_output", "the reply is not in OpenAI's format; check the base URL")
