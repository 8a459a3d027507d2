"""A server with OpenAI's chat completions API: Ollama, LM Studio, llama.cpp or a hosted one."""

import ipaddress
import time
import urllib.request
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from gitmem.distillers.llm.prompt import SCHEMA
from gitmem.distillers.llm.provider import (
    MAX_REPLY_BYTES,
    ModelError,
    Reply,
    UnavailableError,
    excerpt,
)
from gitmem.errors import LociError

_OPTIONS = {
    "temperature": 0,
    "max_tokens": 1500,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "memory", "strict": True, "schema": SCHEMA},
    },
}
# OpenAI's reasoning models refuse `temperature` and `max_tokens`. Their limit includes thinking.
_REASONING_OPTIONS = {
    "max_completion_tokens": 10_000,
    "response_format": _OPTIONS["response_format"],
}
_CHECK_URL = "start the server, or check loci.distillUrl"


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Endpoint:
    def __init__(self, url: str, model: str, key: str, timeout: float) -> None:
        self.name = f"model:openai:{model}"
        self._model, self._key, self._timeout = model, key, timeout
        self._url, self._host, is_local = _parse(url, has_key=bool(key))
        self._options: dict[str, Any] = _OPTIONS
        # Put together by hand, so that nothing follows a redirect, and a local request stays here.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if not is_local and self._url.startswith("https:"):
            self._opener.add_handler(urllib.request.ProxyHandler())

    def ask(self, instructions: str, material: str) -> Reply:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": material},
        ]
        request = {"model": self._model, "messages": messages}
        options = self._options
        response, body = self._post(request | options)
        while response.status in (400, 422) and options:
            options = _fewer_options(options, body)
            response, body = self._post(request | options)
        if response.status != 200:
            raise self._refusal(response, body)
        self._options = options
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            text = completion.choices[0].message.content
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, IndexError):
            raise ModelError(f"{self._host} sent no chat completion", _CHECK_URL) from None
        usage = completion.usage or _Usage()
        return Reply(text or "", usage.prompt_tokens, usage.completion_tokens)

    def _post(self, payload: dict[str, Any]) -> tuple[HTTPResponse, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": "git-loci"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = urllib.request.Request(self._url, msgspec.json.encode(payload), headers)
        deadline = time.monotonic() + self._timeout
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return response, self._read(response, deadline)
        except URLError as error:
            message = f"cannot reach {self._host}: {error.reason}"
            raise UnavailableError(message, _CHECK_URL) from None
        except TimeoutError:
            message = f"{self._host} did not answer within {self._timeout:g} s"
            raise ModelError(message, "raise loci.distillTimeout") from None
        except (OSError, HTTPException) as error:
            message = f"{self._host} broke off: {excerpt(str(error), self._key)}"
            raise ModelError(message, retry_after=0) from None

    def _read(self, response: HTTPResponse, deadline: float) -> bytes:
        """Read a body by a deadline. The socket's timeout never ends a reply that trickles."""
        body = bytearray()
        while piece := response.read1(2**16):
            body += piece
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(body) > MAX_REPLY_BYTES:
                raise ModelError(f"{self._host} sent more than {MAX_REPLY_BYTES} bytes")
        if response.length:
            raise ConnectionError("the reply is incomplete")
        return bytes(body)

    def _refusal(self, response: HTTPResponse, body: bytes) -> ModelError:
        status = response.status
        said = excerpt(body.decode(errors="replace"), self._key) or "no message"
        message = f"{self._host} answered {status}: {said}"
        asked = response.headers.get("Retry-After", "")
        wait = float(asked) if asked.isdecimal() else 0
        if status in (429, 503):
            return UnavailableError(message, "try again later", retry_after=wait)
        if status == 408 or status >= 500:
            return ModelError(message, retry_after=wait)
        if status in (401, 402, 403):
            return UnavailableError(message, "check the key that loci.distillKeyEnv names")
        if status in (404, 405):
            return UnavailableError(message, "check loci.distillUrl and loci.distillModel")
        if status < 400:
            hint = "redirects are not followed; set loci.distillUrl to the final address"
            return UnavailableError(message, hint)
        return ModelError(message)


def _fewer_options(refused: dict[str, Any], complaint: bytes) -> dict[str, Any]:
    """Return the options to try next. Servers differ in which they take, and none is needed."""
    is_about_sampling = b"max_tokens" in complaint or b"temperature" in complaint
    return _REASONING_OPTIONS if "max_tokens" in refused and is_about_sampling else {}


def _parse(url: str, *, has_key: bool) -> tuple[str, str, bool]:
    """Return the address to post to, its host and port, and whether that is this machine."""
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.port != 0 else None
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or not url.isascii() or " " in url:
        hint = "for Ollama it is http://localhost:11434/v1"
        raise LociError("loci.distillUrl must be an http or https address", hint)
    if "@" in parts.netloc:
        hint = "put the key in a variable, and name that in loci.distillKeyEnv"
        raise LociError("loci.distillUrl must not hold a user or password", hint)
    is_local = _is_loopback(host)
    if has_key and parts.scheme == "http" and not is_local:
        raise LociError(f"a key is not sent to {host} in the clear", "use an https address")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return parts._replace(path=f"{path}/chat/completions").geturl(), parts.netloc, is_local


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
