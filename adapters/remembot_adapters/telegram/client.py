"""python-telegram-bot on aiohttp, with the token and people's words kept out of logs and exceptions."""

import json
import logging
import urllib.request
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from http import HTTPStatus
from typing import Any

import aiohttp
import telegram
from telegram.error import BadRequest, InvalidToken, NetworkError, RetryAfter, TelegramError, TimedOut
from telegram.request import BaseRequest, RequestData
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning
from yarl import URL

from remembot.base.errors import SetupError

REJECTED_TOKEN = "Telegram rejected TELEGRAM_BOT_TOKEN. Copy the whole token from @BotFather again."

_CONNECTIONS = 256
_CONNECT_SECONDS = 10
# Long, because Telegram has no idempotency key: a send that is given up too early gets posted twice.
_ANSWER_SECONDS = 30
_UPLOAD_SECONDS = 300
_POLL_SECONDS = 30


class Bot(telegram.Bot):
    @property
    def session(self) -> aiohttp.ClientSession:
        assert isinstance(self.request, _AiohttpRequest)
        return self.request.session

    async def file_path(self, file_id: str) -> str:
        """`get_file` would look for the path on this machine's disk."""
        file: dict[str, Any] = await self.do_api_request("getFile", {"file_id": file_id})
        return file.get("file_path") or ""

    async def post_text(self, **parameters: Any) -> int:
        """`send_message` without the parsing of its answer, of which only the id is wanted."""
        message: dict[str, int] = await self.do_api_request("sendMessage", parameters)
        return message["message_id"]

    async def status_of(self, chat_id: int, user_id: int, seconds: float) -> str:
        """`get_chat_member` without the parsing of an admin's rights, which change with every Bot API."""
        asked = {"chat_id": chat_id, "user_id": user_id}
        member: dict[str, str] = await self.do_api_request("getChatMember", asked, read_timeout=seconds)
        return member.get("status", "")

    async def poll(self, offset: int | None, kinds: Sequence[str]) -> list[dict[str, Any]]:
        """`get_updates` without the parsing, in which one odd update would fail its whole batch."""
        updates: list[dict[str, Any]] = await self.do_api_request(
            "getUpdates",
            {"offset": offset, "timeout": _POLL_SECONDS, "allowed_updates": kinds},
            read_timeout=_POLL_SECONDS + _CONNECT_SECONDS,
        )
        return updates


class _AiohttpRequest(BaseRequest):
    """Takes less CPU than PTB's httpx backend. The session is the caller's to close."""

    def __init__(self, session: aiohttp.ClientSession, token: str) -> None:
        self.session = session
        self._secret = token.rpartition(":")[2].encode()

    @property
    def read_timeout(self) -> float:
        return _ANSWER_SECONDS

    async def initialize(self) -> None:
        pass

    async def shutdown(self) -> None:
        pass

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: object = None,
        write_timeout: object = None,
        connect_timeout: object = None,
        pool_timeout: object = None,
    ) -> tuple[int, bytes]:
        seconds = read_timeout if isinstance(read_timeout, int | float) else _ANSWER_SECONDS
        body: dict[str, Any] = {}
        if request_data and request_data.contains_files:
            body, seconds = {"data": _form(request_data)}, _UPLOAD_SECONDS
        elif request_data:
            body = {"json": request_data.parameters}
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS)
        # aiohttp's exceptions can quote the URL, which holds the token, so none is passed on or chained.
        failure: TelegramError
        try:
            async with self.session.request(method, url, timeout=timeout, **body) as response:
                payload = await response.read()
        except TimeoutError:
            failure = TimedOut("no answer in time")
        except (aiohttp.ClientError, OSError) as error:
            failure = NetworkError(type(error).__name__)
        else:
            if response.ok:
                return response.status, payload
            if response.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise BadRequest("too large")
            if b'"error_code"' in payload:
                return response.status, payload.replace(self._secret, b"...")
            # A proxy's 403 or 404 says nothing about the chat or the token.
            failure = NetworkError(f"HTTP {response.status} from something other than the Bot API")
        raise failure

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        """PTB's own version logs a body that it cannot parse."""
        try:
            answer = json.loads(payload.decode(errors="replace"))
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or "ok" not in answer:
            raise NetworkError("an answer from something other than the Bot API")
        return answer


def _form(data: RequestData) -> aiohttp.FormData:
    form = aiohttp.FormData(data.json_parameters, quote_fields=False)
    for field, (name, content, media_type) in data.multipart_data.items():
        form.add_field(field, content, filename=name, content_type=media_type)
    return form


def _proxy_for(url: URL) -> str | None:
    """Looked up once: aiohttp's `trust_env` would do it in a thread for every request."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(f"{url.host}:{url.port}"):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise SetupError(
            f"Telegram can be reached only through an HTTP proxy. Set {url.scheme.upper()}_PROXY to one."
        )
    return proxy


@asynccontextmanager
async def open_bot(token: str, api_url: str) -> AsyncIterator[Bot]:
    # This logger prints the token and whole messages at debug level.
    logging.getLogger("telegram.Bot").disabled = True
    # `Bot` says why it prefers raw calls.
    warnings.filterwarnings("ignore", ".*instead of 'Bot.do_api_request", PTBUserWarning)
    # `seconds_to_wait` takes either type.
    warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)
    url = URL(api_url)
    bot_id, _, secret = token.partition(":")
    if not (token.isascii() and bot_id.isdigit() and secret.replace("-", "").replace("_", "").isalnum()):
        raise SetupError(
            "TELEGRAM_BOT_TOKEN is not of the form 123456:ABC-def. Copy it from @BotFather again."
        )
    proxy = _proxy_for(url)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=_CONNECTIONS), cookie_jar=aiohttp.DummyCookieJar(), proxy=proxy
    ) as session:
        request = _AiohttpRequest(session, token)
        base = str(url).rstrip("/")
        bot = Bot(token, f"{base}/bot", f"{base}/file/bot", request=request, get_updates_request=request)
        try:
            await bot.get_me()  # Not `initialize`, whose exception quotes the token.
        except InvalidToken:
            raise SetupError(REJECTED_TOKEN) from None
        except TelegramError as error:
            raise SetupError(
                f"Cannot reach Telegram at {url.origin()} ({error.message}). "
                "Check the network, HTTPS_PROXY and REMEMBOT_TELEGRAM_API_URL."
            ) from None
        yield bot


def seconds_to_wait(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


def back_off() -> Iterator[float]:
    delay = 0.25
    while True:
        yield delay
        delay = min(2 * delay, 30)
