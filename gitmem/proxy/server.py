"""Passing requests on to one server and its responses back, piece by piece."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec
from aiohttp import (
    ClientError,
    ClientResponse,
    ClientSession,
    ClientTimeout,
    ClientWebSocketResponse,
    DummyCookieJar,
    WSCloseCode,
    WSMsgType,
    WSServerHandshakeError,
    web,
)
from msgspec.structs import replace
from yarl import URL

from gitmem import posix
from gitmem.errors import LociError, UsageError
from gitmem.limits import PROXY_REQUEST_BYTES
from gitmem.proxy.memory import ChatMemory, TurnReport

STATUS_PATH = "/loci/status"

_ADDRESS = "127.0.0.1"
_ROOT = 0  # It can read the journal anyway, and relays for containers and for WSL run as it.
_OWN_NAMES = (_ADDRESS, "localhost")
_CHAT_PATHS = ("/chat/completions", "/v1/messages")
_MAX_CAPTURE_BYTES = 64 << 20
_CONNECT_SECONDS = 30
_SHUTDOWN_SECONDS = 5
# These are about one connection, or about a length and an encoding that may no longer hold.
_NOT_PASSED_ON = frozenset(
    {
        *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "te", "trailer"),
        *("proxy-connection", "transfer-encoding", "upgrade", "expect", "host"),
        *("content-length", "content-encoding", "accept-encoding"),
    }
)


def serve(
    forward_to: str, port: int, memory: ChatMemory, announce: Callable[[str, str], None]
) -> None:
    """Run until interrupted or terminated. `announce` gets the proxy's URL and the server's."""
    upstream = _upstream_url(forward_to, port)
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise LociError(error.strerror or str(error), "choose another --port") from None
    url = f"http://{_ADDRESS}:{listener.getsockname()[1]}"
    web.run_app(
        _application(upstream, memory),
        sock=listener,
        print=lambda _: announce(url, str(upstream)),
        access_log=None,
        # When a client leaves, so must we, or the model would go on at the user's expense.
        handler_cancellation=True,
        shutdown_timeout=_SHUTDOWN_SECONDS,
    )


def _upstream_url(text: str, port: int) -> URL:
    hint = "give a base URL, such as https://api.openai.com or http://127.0.0.1:11434"
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.query_string or url.fragment:
        raise UsageError("--forward-to is not a base URL", hint)
    if url.user or url.password:
        raise UsageError("--forward-to holds credentials", "give them to the client instead")
    if url.host in _OWN_NAMES and url.port == port:
        raise UsageError("--forward-to is the proxy's own address", "choose another --port")
    return url


async def _application(upstream: URL, memory: ChatMemory) -> web.Application:
    client = ClientSession(
        cookie_jar=DummyCookieJar(),
        timeout=ClientTimeout(sock_connect=_CONNECT_SECONDS),
        skip_auto_headers=("Accept", "Content-Type", "User-Agent"),
    )
    app = web.Application(client_max_size=PROXY_REQUEST_BYTES)
    app.router.add_route("*", "/{path:.*}", _Proxy(upstream, client, memory).handle)
    app.on_cleanup.extend([lambda _: memory.wait_for_captures(), lambda _: client.close()])
    return app


class _Proxy:
    def __init__(self, upstream: URL, client: ClientSession, memory: ChatMemory) -> None:
        self._base, self._client, self._memory = str(upstream).rstrip("/"), client, memory

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if not _is_local(request):
            return _error(403, "requests for other hosts, and from web pages, are refused")
        if ".." in request.path.replace("\\", "/").split("/"):
            return _error(400, "the path leaves the base URL")
        user = _user_of(request)
        if user not in (None, _ROOT, posix.user_id()):
            return _error(403, "it serves only the user who started it")
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._relay_websocket(request)
        if request.path == STATUS_PATH:
            await self._memory.wait_for_captures()
            last = self._memory.last
            if last and user is None:
                last = replace(last, added="")
            status = {"forward_to": self._base, "last_turn": last}
            return web.json_response(msgspec.to_builtins(status))

        body = sent = await request.read()
        report = None
        target = self._target(request)
        if request.method == "POST" and target.path.endswith(_CHAT_PATHS):
            sent, report = await self._memory.prepare(body)
        try:
            upstream = await self._client.request(
                request.method,
                target,
                data=sent or None,
                # A compressor would hold chunks back.
                headers=[*_passed_on(request.headers), ("Accept-Encoding", "identity")],
                allow_redirects=False,
            )
        except (ClientError, TimeoutError) as error:
            return _error(502, f"no answer from {self._base}: {type(error).__name__}")
        async with upstream:
            return await self._relay(request, upstream, body, report)

    def _target(self, request: web.Request) -> URL:
        """Return the upstream URL of a request, whether or not the base URL ends in /v1."""
        path = request.rel_url.raw_path_qs
        if self._base.endswith("/v1") and path.startswith("/v1/"):
            path = path.removeprefix("/v1")
        return URL(self._base + path, encoded=True)

    async def _relay(
        self, request: web.Request, upstream: ClientResponse, body: bytes, report: TurnReport | None
    ) -> web.StreamResponse:
        response = web.StreamResponse(
            status=upstream.status, reason=upstream.reason, headers=_passed_on(upstream.headers)
        )
        seen = bytearray()
        try:
            await response.prepare(request)
            async for chunk in upstream.content.iter_any():
                if report and len(seen) < _MAX_CAPTURE_BYTES:
                    seen += chunk
                await response.write(chunk)
        except (ClientError, ConnectionError):
            # Ending the body in good order would pass a part off as the whole.
            if request.transport:
                request.transport.close()
        finally:
            # Also when cancelled: a client may hang up as soon as it has the last event.
            streamed = upstream.content_type == "text/event-stream"
            if report and upstream.status == 200 and (streamed or upstream.content.is_eof()):
                self._memory.capture(body, bytes(seen), report, streamed)
        return response

    async def _relay_websocket(self, request: web.Request) -> web.StreamResponse:
        """Pass a WebSocket's messages on in both directions. They get no memory."""
        offered = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
        headers = [h for h in _passed_on(request.headers) if "sec-websocket-" not in h[0].lower()]
        try:
            upstream = await self._client.ws_connect(
                self._target(request),
                protocols=offered,
                headers=headers,
                max_msg_size=PROXY_REQUEST_BYTES,
            )
        except WSServerHandshakeError as error:
            return _error(max(error.status, 400), f"{self._base} refused the WebSocket")
        except (ClientError, TimeoutError) as error:
            return _error(502, f"no answer from {self._base}: {type(error).__name__}")
        async with upstream:
            chosen = [upstream.protocol] if upstream.protocol else []
            client = web.WebSocketResponse(protocols=chosen, max_msg_size=PROXY_REQUEST_BYTES)
            await client.prepare(request)
            await asyncio.gather(_pump(client, upstream), _pump(upstream, client))
        return client


_WebSocket = ClientWebSocketResponse | web.WebSocketResponse


async def _pump(source: _WebSocket, sink: _WebSocket) -> None:
    """Copy messages until one side ends, and then close the other in the same way."""
    with suppress(ConnectionError):
        while (message := await source.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
            send = sink.send_str if message.type == WSMsgType.TEXT else sink.send_bytes
            await send(message.data)
        if message.type == WSMsgType.CLOSE:
            await sink.close(code=message.data or 1000, message=(message.extra or "").encode())
    await sink.close(code=WSCloseCode.INTERNAL_ERROR)


def _user_of(request: web.Request) -> int | None:
    """Return the local user who sent a request, where the system tells."""
    ports = (request.get_extra_info(end, ("", 0))[1] for end in ("peername", "sockname"))
    return posix.user_at_port(*ports)


def _is_local(request: web.Request) -> bool:
    """Return whether a request is from a local program, and not from a web page.

    A page can reach loopback by its address, or by a name that it has rebound to it.
    """
    _, port = request.get_extra_info("sockname", ("", 0))
    hosts = [f"{name}:{port}" for name in _OWN_NAMES]
    return (
        request.headers.get("Host", "").lower() in hosts
        and request.headers.get("Origin") in (None, *(f"http://{host}" for host in hosts))
        and request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
    )


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    named = {name.strip() for name in headers.get("Connection", "").lower().split(",")}
    return [(k, v) for k, v in headers.items() if k.lower() not in _NOT_PASSED_ON | named]


def _error(status: int, message: str) -> web.Response:
    """Return an error response that both OpenAI and Anthropic clients understand."""
    error = {"type": "proxy_error", "message": f"git loci proxy: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status)
