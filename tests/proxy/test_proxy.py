import asyncio
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import closing

import aiohttp
import anthropic
import openai
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from gitmem.proxy import server
from tests.support import upstream as script

KEY = "dummy-key-for-the-scripted-upstream"
NOTE = "The access token is cached because the provider throttles logins."
QUESTION = [{"role": "user", "content": "Why is the access token cached?"}]
CHAT = "/v1/chat/completions"


class Proxy:
    def __init__(self, url):
        self.address = url.removeprefix("http://")
        options = {"api_key": KEY, "max_retries": 0}
        self.openai = openai.OpenAI(base_url=f"{url}/v1", **options).chat.completions
        self.anthropic = anthropic.Anthropic(base_url=url, **options).messages

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.address)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def last_turn(self):
        return json.loads(self.request("/loci/status")[1])["last_turn"]


@pytest.fixture
def upstream(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    with script.Upstream() as server:
        yield server
        server.shutdown()


@pytest.fixture
def proxy(project, upstream):
    project.commit("Start")
    project.loci("remember", NOTE)
    options = ["--forward-to", f"{upstream.url}/v1", "--port", "0", "--window", "2", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "gitmem", "proxy", *options],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Proxy(json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()
        printed = "".join(process.communicate())
    assert process.returncode == 0
    assert KEY not in printed and "Traceback" not in printed
    files = (file for file in project.root.rglob("*") if file.is_file())
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def captured(project, proxy):
    exchange = project.json("show", proxy.last_turn()["captured"])["exchange"]
    return exchange["prompt"], exchange["replies"]


def test_openai(project, proxy, upstream):
    upstream.answer(script.completion({"content": "To spare the provider."}))
    answer = proxy.openai.create(model="m", messages=QUESTION, seed=2**70)
    assert answer.choices[0].message.content == "To spare the provider."
    (sent,) = upstream.received
    assert (sent.path, sent.headers["Authorization"]) == (CHAT, f"Bearer {KEY}")
    assert json.loads(sent.body)["seed"] == 2**70
    added = proxy.last_turn()["added"]
    assert NOTE in added
    assert sent.messages == [{"role": "user", "content": f"{added}\n\n{QUESTION[0]['content']}"}]
    assert captured(project, proxy) == (QUESTION[0]["content"], ["To spare the provider."])

    # The upstream goes on only once the client has had the first chunk.
    has_first = threading.Event()
    first, last = script.completion_chunk("To spare "), script.completion_chunk("logins.", "stop")
    upstream.stream(first, has_first, last)
    stream = proxy.openai.create(model="m", messages=QUESTION, stream=True)
    assert next(stream).choices[0].delta.content == "To spare "
    has_first.set()
    assert [chunk.choices[0].delta.content for chunk in stream] == ["logins."]
    assert captured(project, proxy)[1] == ["To spare logins."]


def test_anthropic(project, proxy, upstream):
    request = {"model": "m", "max_tokens": 9, "system": "Be brief.", "messages": QUESTION}
    upstream.answer(script.message([{"type": "text", "text": "To spare the provider."}]))
    assert proxy.anthropic.create(**request).content[0].text == "To spare the provider."
    (sent,) = upstream.received
    assert sent.path == "/v1/messages" and sent.headers["Anthropic-Version"]
    assert KEY in (sent.headers["X-Api-Key"] or sent.headers["Authorization"])
    assert NOTE in sent.messages[0]["content"] and json.loads(sent.body)["system"] == "Be brief."
    assert captured(project, proxy) == (QUESTION[0]["content"], ["To spare the provider."])

    has_first = threading.Event()
    first, last = script.text_event("To spare "), script.text_event("logins.")
    upstream.stream(script.MESSAGE_START, first, has_first, last, script.MESSAGE_END)
    with proxy.anthropic.stream(**request) as stream:
        assert next(stream.text_stream) == "To spare "
        has_first.set()
        assert list(stream.text_stream) == ["logins."]
    assert captured(project, proxy)[1] == ["To spare logins."]


def test_tool_calls_pass_intact_and_a_turn_is_captured_at_its_end(project, proxy, upstream):
    call = {"id": "a", "type": "function", "function": {"name": "read", "arguments": '{"é": 1}'}}
    upstream.answer(script.completion({"content": "Looking.", "tool_calls": [call]}, "tool_calls"))
    asked = proxy.openai.create(model="m", messages=QUESTION).choices[0].message.to_dict()
    assert (asked["tool_calls"], proxy.last_turn()["captured"]) == ([call], None)
    project.loci("remember", "The access token is cached for an hour.")
    rest = [asked, {"role": "tool", "tool_call_id": "a", "content": "TTL = 3600"}]
    upstream.answer(script.completion({"content": "For speed."}))
    proxy.openai.create(model="m", messages=[*QUESTION, *rest])
    assert upstream.received[1].messages == [*upstream.received[0].messages, *rest]
    assert captured(project, proxy) == (QUESTION[0]["content"], ["Looking.", "For speed."])

    use = {"type": "tool_use", "id": "a", "name": "read", "input": {"é": 1}}
    upstream.answer(script.message([use], "tool_use"))
    answer = proxy.anthropic.create(model="m", max_tokens=9, messages=QUESTION)
    assert (answer.content[0].to_dict(), proxy.last_turn()["captured"]) == (use, None)


def think_and_answer(proxy, upstream, messages, prompt, reply):
    """Take a turn as a client does. Return the messages that the upstream got."""
    messages.append({"role": "user", "content": prompt})
    thought = {"type": "thinking", "thinking": "Hm.", "signature": reply}
    content = [thought, {"type": "text", "text": reply}]
    upstream.answer(script.message(content))
    proxy.anthropic.create(model="m", max_tokens=9, messages=messages)
    messages.append({"role": "assistant", "content": content})
    return upstream.received[-1].messages


def test_a_turn_is_sent_again_as_it_first_was(project, proxy, upstream):
    ours, question = [], QUESTION[0]["content"]
    first = think_and_answer(proxy, upstream, ours, question, "To spare the provider.")
    project.loci("remember", "The access token is cached for an hour.")
    other = think_and_answer(proxy, upstream, [], question, "For speed.")
    assert NOTE in first[0]["content"] and other != first

    second = think_and_answer(proxy, upstream, ours, "Sort the imports.", "Sorted.")
    assert second[:2] == [*first, ours[1]]

    # The window has moved, so the second turn's thinking has lost what came before it.
    third = think_and_answer(proxy, upstream, ours, "Run the linter.", "It passes.")
    assert third[:2] == [second[2], {"role": "assistant", "content": ours[3]["content"][1:]}]


def test_thinking_is_left_out_of_turns_from_before_a_restart(proxy, upstream):
    said = {"type": "text", "text": "To spare the provider."}
    content = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, said]
    messages = [*QUESTION, {"role": "assistant", "content": content}]
    sent = think_and_answer(proxy, upstream, messages, "Sort the imports.", "Sorted.")
    assert sent[:2] == [*QUESTION, {"role": "assistant", "content": [said]}]


def test_a_turn_that_left_the_window_is_supplied(proxy, upstream):
    messages = []
    for prompt in ("Our staging database is heron-7.", "Sort the imports.", "Name the database."):
        messages.append({"role": "user", "content": prompt})
        upstream.answer(script.completion({"content": "Very well."}))
        answer = proxy.openai.create(model="m", messages=messages)
        messages.append(answer.choices[0].message.to_dict())
    *window, question = upstream.received[-1].messages
    assert (window, proxy.last_turn()["dropped_messages"]) == (messages[2:4], 2)
    assert "heron-7" in question["content"]


def test_upstream_failures_reach_the_client(proxy, upstream):
    error = {"message": "Slow down", "type": "rate_limit"}
    upstream.answer({"error": error}, 429, {"Retry-After": "7"})
    with pytest.raises(openai.RateLimitError) as raised:
        proxy.openai.create(model="m", messages=QUESTION)
    assert (raised.value.body, raised.value.response.headers["Retry-After"]) == (error, "7")
    assert proxy.last_turn()["captured"] is None

    upstream.stream(script.completion_chunk("Because the provider"), script.HANG_UP)
    with pytest.raises(http.client.IncompleteRead):
        proxy.request(CHAT, json.dumps({"messages": QUESTION}))
    assert proxy.last_turn()["captured"] is None

    upstream.answer({}, 307, {"Location": f"{upstream.url}/elsewhere"})
    assert proxy.request("/v1/models?x=a%2Fb", **{"X-Api-Key": KEY})[0] == 307
    sent = upstream.received[-1]
    assert (sent.path, sent.headers["X-Api-Key"]) == ("/v1/models?x=a%2Fb", KEY)


def test_an_upstream_that_gives_no_answer_is_a_502(proxy, upstream):
    upstream.answers.put(script.HANG_UP)
    with pytest.raises(openai.InternalServerError, match="no answer from") as raised:
        proxy.openai.create(model="m", messages=QUESTION)
    assert raised.value.status_code == 502


def test_when_memory_fails_the_request_goes_through_as_it_came(project, proxy, upstream):
    for body in (b"{not json", b'{"messages": [1]}'):
        upstream.answer({"error": "bad"}, 400)
        assert proxy.request(CHAT, body) == (400, b'{"error": "bad"}')
        assert upstream.received[-1].body == body
    (project.root / ".git").rename(project.root / "moved")
    upstream.answer(script.completion({"content": "No idea."}))
    answer = proxy.openai.create(model="m", messages=QUESTION)
    assert answer.choices[0].message.content == "No idea."
    assert upstream.received[-1].messages == QUESTION
    assert "git repository" in proxy.last_turn()["error"]


def test_foreign_hosts_and_origins_are_refused(proxy, upstream):
    port = proxy.address.partition(":")[2]
    for headers in (
        {"Host": f"site.invalid:{port}"},
        {"Origin": "https://site.invalid"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert proxy.request(CHAT, "{}", **headers)[0] == 403
        assert proxy.request("/loci/status", **headers)[0] == 403
    assert proxy.request("/v1/%2e%2e/other")[0] == 400
    assert not upstream.received
    assert proxy.request("/loci/status", Host=f"localhost:{port}")[0] == 200


def test_misuse(project, upstream, monkeypatch):
    port = str(upstream.server_port)
    for url in (
        "nowhere",
        f"{upstream.url}?a=b",
        upstream.url.replace("//", "//u:p@"),
        upstream.url,
    ):
        assert (
            "--forward-to"
            in project.loci("proxy", "--forward-to", url, "--port", port, status=2).stderr
        )
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    error = project.loci("proxy", "--forward-to", upstream.url, status=1).stderr
    assert re.search("hint: run `.* install .*aiohttp", error)


def test_a_summary_of_earlier_turns_is_not_taken_for_the_reply(project, proxy, upstream):
    summary = {"type": "compaction_delta", "content": "So far we spoke of billing."}
    compaction = script.event("content_block_delta", index=0, delta=summary)
    upstream.stream(script.MESSAGE_START, compaction, script.text_event(NOTE), script.MESSAGE_END)
    proxy.request("/v1/messages", json.dumps({"messages": QUESTION, "stream": True}))
    assert captured(project, proxy)[1] == [NOTE]


def test_the_status_shows_no_private_memory(project, proxy, upstream):
    project.loci("remember", "--private", "The access token is cached in my wombat folder.")
    upstream.answer(script.completion({"content": "To spare the provider."}))
    proxy.openai.create(model="m", messages=QUESTION)
    assert b"wombat" in upstream.received[0].body
    assert b"wombat" not in proxy.request("/loci/status")[1]


@pytest.mark.skipif(sys.platform != "linux" or os.getuid(), reason="needs root, on Linux")
def test_another_user_of_the_machine_is_refused(proxy):
    connection = http.client.HTTPConnection(proxy.address)
    os.seteuid(65534)
    try:
        connection.sock = socket.socket()  # A socket belongs to the user who made it.
    finally:
        os.seteuid(0)
    with closing(connection):
        connection.sock.connect((connection.host, connection.port))
        connection.request("GET", "/loci/status")
        assert connection.getresponse().status == 403


def test_a_websocket_passes_through():
    async def echo(request):
        if request.headers.get("Authorization") != KEY:
            raise web.HTTPUnauthorized
        await (peer := web.WebSocketResponse(protocols=["realtime"])).prepare(request)
        await peer.send_str(f"{request.path_qs} {await peer.receive_str()}")
        await peer.send_bytes(await peer.receive_bytes())
        await peer.close(code=4001, message=b"done")
        return peer

    async def talk():
        async with RawTestServer(echo) as upstream, aiohttp.ClientSession() as client:
            handle = server._Proxy(upstream.make_url(""), client, None).handle
            async with RawTestServer(handle) as proxy:
                url = proxy.make_url("/v1/realtime?model=m")
                with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
                    await client.ws_connect(url)
                peer = await client.ws_connect(
                    url, protocols=["other", "realtime"], headers={"Authorization": KEY}
                )
                await peer.send_str("hello")
                await peer.send_bytes(b"\xff")
                return peer.protocol, [(await peer.receive()).data for _ in range(3)]

    assert asyncio.run(talk()) == ("realtime", ["/v1/realtime?model=m hello", b"\xff", 4001])
