"""One URL that takes JSON and returns JSON, with bounded retries."""

import ipaddress
import random
import time
from asyncio import sleep
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

import httpx
import orjson

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import JudgeError, SettingsError
from sentinel_proxy.judges.remote.questions import TooLongError
from sentinel_proxy.settings import Remote

_LARGEST_ANSWER = 1 << 20
_CONNECTIONS = 16
_FIRST_PAUSE = 0.2
_PASSING = frozenset({408, 429, 500, 502, 503, 504, 529})
_TOO_LONG = ("max_tokens_exceeded", "context_length_exceeded", "exceed_context_size", "maximum context length")
"""How Jev, OpenAI, llama.cpp and vLLM say it."""


class RefusedError(JudgeError):
    """The server answered with an error status. The message leaves out `body`, which may repeat the request."""

    def __init__(self, message: str, body: str) -> None:
        super().__init__(message)
        self.body = body


def base_url(address: str, source: str) -> httpx.URL:
    """A judge's address, which must be HTTPS unless it is on this machine. `source` names the setting."""
    try:
        url = httpx.URL(address.strip())
    except httpx.InvalidURL as error:
        raise SettingsError(f"{source}: {error}") from None
    if not url.host or not (url.scheme == "https" or (url.scheme == "http" and _is_loopback(url.host))):
        raise SettingsError(f"{source}: must start with https://, or with http:// for a server on loopback")
    if not 0 <= (url.port or 0) <= 65535:
        raise SettingsError(f"{source}: the port must be from 1 to 65535")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Endpoint:
    """Ignores the proxy variables, so that a judge's traffic never loops through the guard. Follows no redirect."""

    def __init__(self, url: httpx.URL, key_variable: str, remote: Remote, environment: Mapping[str, str]) -> None:
        self._url, self._remote, self._key_variable = url, remote, key_variable
        self._server = url.netloc.decode()
        self._key = environment.get(key_variable, "").strip()
        trust = httpx.create_ssl_context(trust_env=False)
        trust.load_default_certs()
        limits = httpx.Limits(max_connections=_CONNECTIONS, keepalive_expiry=60)
        self._client = httpx.AsyncClient(trust_env=False, verify=trust, limits=limits, timeout=None)

    async def post(self, body: Json) -> bytes:
        """The body of a 200 answer. The caller bounds the time."""
        headers, content = self._headers(), orjson.dumps(body)
        attempt = 0
        while True:
            pause = _FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1.25)
            try:
                response, answer = await self._once(headers, content)
            except httpx.HTTPError as error:
                failure = JudgeError(f"cannot reach {self._server}: {str(error) or type(error).__name__}")
            else:
                if response.status_code == 200:
                    return answer
                failure = self._refusal(response, answer.decode(errors="replace"))
                if response.status_code not in _PASSING:
                    raise failure
                pause = max(pause, _retry_after(response.headers.get("retry-after", "")))
            if attempt == self._remote.retries or pause >= self._remote.budget:
                raise failure
            attempt += 1
            await sleep(pause)

    async def close(self) -> None:
        """Release the connections."""
        await self._client.aclose()

    def _headers(self) -> dict[str, str]:
        if self._key_variable and not self._key:
            raise JudgeError(f"{self._key_variable} is not set")
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError(f"{self._key_variable} holds characters that no key has")
        return {"content-type": "application/json"} | ({"authorization": f"Bearer {self._key}"} if self._key else {})

    async def _once(self, headers: dict[str, str], content: bytes) -> tuple[httpx.Response, bytes]:
        answer = bytearray()
        async with self._client.stream("POST", self._url, content=content, headers=headers) as response:
            async for chunk in response.aiter_bytes():
                answer += chunk
                if len(answer) > _LARGEST_ANSWER:
                    raise JudgeError(f"{self._server} sent an answer of more than 1 MB")
        return response, bytes(answer)

    def _refusal(self, response: httpx.Response, body: str) -> JudgeError:
        status = response.status_code
        if status == 413 or (status == 400 and any(sign in body for sign in _TOO_LONG)):
            return TooLongError(f"the request is too long for the model at {self._server}")
        hints = {
            401: f"check {self._key_variable or 'remote.key_variable'}",
            404: "check remote.url and remote.model",
            429: "its rate limit was reached",
        }
        hint = f": {hints[status]}" if status in hints else ""
        return RefusedError(f"{self._server} answered with status {status}{hint}", body)


def _retry_after(header: str) -> float:
    """The seconds that the header asks for, as a number or as a date."""
    try:
        return float(header)
    except ValueError:
        date = parsedate_tz(header)
        return mktime_tz(date) - time.time() if date else 0
