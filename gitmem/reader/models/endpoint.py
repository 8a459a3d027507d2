"""A server with OpenAI's chat completions API: Ollama, LM Studio, llama.cpp or a hosted one."""

import ipaddress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec
from msgspec import Struct

from gitmem.errors import LociError
from gitmem.limits import MODEL_REPLY_BYTES
from gitmem.model import valid_utf8
from gitmem.reader.answer import schema
from gitmem.reader.models.provider import ModelError, Provider, Reply, UnavailableError

_CHECK_URL = "start the server, or check loci.distillUrl"
_TIMEOUT = httpx2.Timeout(None, connect=30)


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Endpoint(Provider):
    def __init__(self, url: str, model: str, key: str, timeout: float) -> None:
        super().__init__("openai", model, key, timeout)
        self._url, self._host, self._uses_proxy = _parse(url, has_key=bool(key))
        self._plainness = 0

    async def _ask(self, instructions: str, material: str, tokens: int) -> Reply:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": valid_utf8(material)},
        ]
        request = {"model": self._model, "messages": messages}
        options, plainness = _options(tokens), self._plainness
        response, body = await self._post(request | options[plainness])
        while response.status_code in (400, 422) and options[plainness]:
            is_about_sampling = b"max_tokens" in body or b"temperature" in body
            plainness = 1 if plainness == 0 and is_about_sampling else 2
            response, body = await self._post(request | options[plainness])
        if response.status_code != 200:
            raise self._refusal(response, body)
        self._plainness = plainness
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, IndexError):
            raise ModelError(f"{self._host} sent no chat completion", _CHECK_URL) from None
        usage, text = completion.usage or _Usage(), choice.message.content or ""
        is_cut_off = choice.finish_reason == "length"
        return Reply(text, usage.prompt_tokens, usage.completion_tokens, is_cut_off)

    def _client(self) -> httpx2.AsyncClient:
        login = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        headers = {"User-Agent": "git-loci", **login}
        try:
            return httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, trust_env=self._uses_proxy)
        except (ImportError, ValueError) as error:
            message = f"the environment's proxy cannot be used: {self._excerpt(str(error))}"
            raise UnavailableError(message, "check HTTPS_PROXY and ALL_PROXY") from None

    async def _post(self, payload: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        client, body = self._client(), b""
        try:
            async with client, client.stream("POST", self._url, json=payload) as response:
                async for piece in response.aiter_bytes():
                    body += piece
                    if len(body) > MODEL_REPLY_BYTES:
                        raise ModelError(f"{self._host} sent more than {MODEL_REPLY_BYTES} bytes")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise UnavailableError(f"cannot reach {self._host}: {error}", _CHECK_URL) from None
        except httpx2.HTTPError as error:
            message = f"{self._host} broke off: {self._excerpt(str(error))}"
            raise ModelError(message, retry_after=0) from None
        return response, body

    def _refusal(self, response: httpx2.Response, body: bytes) -> ModelError:
        status = response.status_code
        said = self._excerpt(body.decode(errors="replace")) or "no message"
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


def _options(tokens: int) -> list[dict[str, Any]]:
    """Return the options to try, in order. Servers differ in which they take."""
    form = {"type": "json_schema", "json_schema": {"name": "memory", "schema": schema()}}
    return [
        {"temperature": 0, "max_tokens": tokens, "response_format": form},
        # OpenAI's reasoning models refuse `temperature` and `max_tokens`.
        {"max_completion_tokens": tokens, "response_format": form},
        {},
    ]


def _parse(url: str, *, has_key: bool) -> tuple[str, str, bool]:
    """Return the address to post to, its host and port, and whether a proxy may be used."""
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
    # A proxy would see the text of a plain request, and a local one must stay here.
    uses_proxy = parts.scheme == "https" and not is_local
    return parts._replace(path=f"{path}/chat/completions").geturl(), parts.netloc, uses_proxy


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
