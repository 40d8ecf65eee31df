"""The Messages API through the `anthropic` SDK: the hosted service, or any server that speaks it."""

from __future__ import annotations

import asyncio
import json
import os
import re
import urllib.parse
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.models.config import ModelConfig, is_url
from probemark.models.model import excerpt
from probemark.models.replies import whole_blocks

if TYPE_CHECKING:
    from anthropic import APIStatusError, AsyncAnthropic

DEFAULT_MODEL = "claude-sonnet-5-6"
HOSTED = "https://api.anthropic.com"
OWN_KEY = "PROBEMARK_API_KEY"  # A name that no other program, such as a project's tests, would pick up.
KEYS = (OWN_KEY, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
PAUSES = (1.0, 3.0)  # Before each retry, unless the server names one.
LONGEST_PAUSE = 20.0  # The SDK's own retries would obey a Retry-After of weeks.
TEMPORARY = (200, 408, 409, 429)  # With 200, the error came in the middle of a stream.
HTTP_ERRORS = {
    400: "refused the request. Check the model's name and `max-tokens`",
    401: "did not accept the key. Check ANTHROPIC_API_KEY",
    402: "wants payment. Check the account's credit",
    403: "does not allow this with your key. Check its permissions",
    404: "does not know this model or path. Check the model's name and the base URL",
    413: "found the prompt too large. Ask about less code",
    429: "is limiting your rate. Try again {when}",
    503: "is overloaded. Try again {when}",
    529: "is overloaded. Try again {when}",
}
CUT_OFF = ("max_tokens", "model_context_window_exceeded")
STOPS = {
    "max_tokens": "was cut off at {limit:,} tokens. Raise `max-tokens`, or ask for less",
    "model_context_window_exceeded": "was cut off, as the model's context is full. Ask about less code",
    "refusal": "is a refusal. Reword the request",
}


class _Reply(NamedTuple):
    text: str
    stop_reason: str | None


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Message(msgspec.Struct):
    content: list[_Block]
    stop_reason: str | None = None


class MessagesApiBackend:
    def __init__(self, config: ModelConfig) -> None:
        require_extra("anthropic", "Asking a model through the Messages API")
        url = config.base_url or os.environ.get("ANTHROPIC_BASE_URL") or HOSTED
        if not is_url(url):
            raise UserError(f"ANTHROPIC_BASE_URL is {url!r}, but must be a URL, such as http://127.0.0.1:8080.")
        if garbled := [name for name in KEYS if not re.fullmatch("[!-~]*", os.environ.get(name, ""))]:
            raise UserError(f"{garbled[0]} holds a space, a line end or an unusual character. Set it to the key alone.")
        self._url = url.rstrip("/").removesuffix("/v1")  # The SDK adds its own.
        self._host = urllib.parse.urlsplit(self._url).netloc.rpartition("@")[2]
        self._name, self._limit = config.name or DEFAULT_MODEL, config.max_tokens
        if self._url == HOSTED and not has_key():
            raise UserError(f"No key is set for {self._host}. Set ANTHROPIC_API_KEY, or choose another back end.")
        is_named = config.name or self._url == HOSTED
        self.label = f"{self._name if is_named else 'the model'} at {self._host}"
        self.identity = json.dumps([self._url, self._name])

    async def reply(self, prompt: str) -> str:
        import anthropic

        # A local server needs no key, but without one the SDK would look for a profile on disk and send that.
        key = os.environ.get(OWN_KEY) or (None if has_key() else "none")
        try:
            async with anthropic.AsyncAnthropic(base_url=self._url, api_key=key, max_retries=0) as client:
                return self._extract_text(await self._send(client, prompt))
        except anthropic.APIStatusError as error:
            raise UserError(self._error_message(error)) from None
        except (anthropic.APIConnectionError, ConnectionError):
            raise UserError(f"Cannot reach {self._host}, or it hung up. Check the network and the base URL.") from None
        except (anthropic.AnthropicError, ValueError) as error:
            raise UserError(f"The request to {self._host} failed: {excerpt(str(error))} Check the base URL.") from None

    async def _send(self, client: AsyncAnthropic, prompt: str) -> _Reply:
        """Sends the prompt and returns the reply, retrying after errors that may pass."""
        from anthropic import APIConnectionError, APIStatusError

        pauses = list(PAUSES)
        while True:
            try:
                return await self._receive(client, prompt)
            except (APIConnectionError, ConnectionError):
                if not pauses:
                    raise
                await asyncio.sleep(pauses.pop(0))
            except APIStatusError as error:
                requested = _retry_after(error)
                is_temporary = error.status_code in TEMPORARY or error.status_code >= 500
                if not is_temporary or not pauses or (requested or 0) > LONGEST_PAUSE:
                    raise
                usual = pauses.pop(0)
                await asyncio.sleep(usual if requested is None else requested)

    async def _receive(self, client: AsyncAnthropic, prompt: str) -> _Reply:
        """Asks for a stream, since proxies cut a connection that stays silent during a long reply."""
        import httpx2
        from anthropic import Timeout

        stream = await client.messages.create(
            model=self._name,
            max_tokens=self._limit,
            messages=[{"role": "user", "content": prompt}],
            stream=True,
            timeout=Timeout(None, connect=10),  # `Model` keeps the deadline.
        )
        text, stop, is_whole = "", None, False
        try:
            async with stream:
                if "event-stream" not in stream.response.headers.get("content-type", ""):
                    return self._whole_reply(await stream.response.aread())
                async for event in stream:
                    if event.type == "content_block_delta" and event.delta.type == "text_delta":
                        text += event.delta.text
                    elif event.type == "message_delta":
                        stop, is_whole = event.delta.stop_reason, True
        except httpx2.TransportError as error:
            raise ConnectionError from error
        if not is_whole:
            raise ConnectionError("the stream ended before the reply did")
        return _Reply(text, stop)

    def _whole_reply(self, body: bytes) -> _Reply:
        """The reply of a server that does not stream. It may be a web page, or any JSON."""
        try:
            message = msgspec.json.decode(body, type=_Message)
        except msgspec.DecodeError:
            raise UserError(f"What {self._host} sent is not a reply of the Messages API. Check the base URL.") from None
        return _Reply("".join(block.text for block in message.content if block.type == "text"), message.stop_reason)

    def _extract_text(self, reply: _Reply) -> str:
        text, stop = reply
        if stop in ("end_turn", "stop_sequence"):
            return text
        if stop in CUT_OFF and (whole := whole_blocks(text)):  # Small models write the code, and then ramble on.
            return whole
        problem = STOPS.get(str(stop), "ended early. Try again").format(limit=self._limit)
        raise UserError(f"The reply from {self.label} {problem}.")

    def _error_message(self, error: APIStatusError) -> str:
        wait = _retry_after(error)
        problem = HTTP_ERRORS.get(error.status_code, "failed. Try again {when}")
        detail = error.body.get("error") if isinstance(error.body, dict) else None
        said = f": {excerpt(str(detail['message']))}" if isinstance(detail, dict) and "message" in detail else ""
        when = f"in {wait:.0f} s" if wait else "later"
        return f"{self._host} {problem.format(when=when)}. (HTTP {error.status_code}{said})"


def has_key() -> bool:
    return any(map(os.environ.get, KEYS))


def _retry_after(error: APIStatusError) -> float | None:
    try:
        return max(0.0, float(error.response.headers.get("retry-after", "")))
    except ValueError:
        return None
