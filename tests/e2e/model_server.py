"""A scripted model on loopback. It speaks the four streaming APIs that the agents use."""

import itertools
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_serial = itertools.count(1)


class Call(NamedTuple):
    """A step in which the model calls a tool. Any other step is a string, which it says."""

    name: str
    arguments: dict | str
    """A string for a tool that takes free text."""


class Request(NamedTuple):
    path: str
    body: dict

    @property
    def is_turn(self):
        """False for side requests, such as for a title. Most offer no more than one tool."""
        last = "".join(_strings(self.body.get("messages", [])[-1:]))
        return len(self.tools) > 1 and "dashboard line" not in last  # Grok asks that after a turn.

    @property
    def tools(self):
        """The names of the tools on offer. Codex gives some models theirs among the input."""
        holders = [self.body, *self.body.get("input", [])]
        return [
            one.get("function", one).get("name") or one.get("type")
            for holder in holders
            for tool in holder.get("tools") or []
            for one in tool.get("functionDeclarations", tool.get("tools", [tool]))
            if one
        ]

    @property
    def text(self):
        """Every string in the request, unescaped."""
        return "\n".join(_strings(self.body))


class ModelServer(ThreadingHTTPServer):
    """Answers each turn with the next step of `script`, and keeps all `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.other_scripts = {}
        """The steps for each other conversation, by a test of its requests."""
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def next_step(self, request):
        self.requests.append(request)
        others = (steps for is_for, steps in self.other_scripts.items() if is_for(request))
        script = next(others, self.script)
        return script.popleft() if request.is_turn and script else "OK"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for suffix, api in _APIS.items() if path.endswith(suffix)), None)
        if api is None:
            self.send_error(404)
            return
        step = self.server.next_step(Request(path, json.loads(body)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(step, next(_serial)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api is _chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments):
        pass


def _anthropic_messages(step, serial):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(step, serial):
    if isinstance(step, Call):
        namespace, _, name = step.name.rpartition(".")
        item = {"call_id": f"call_{serial}", "name": name, "namespace": namespace or None}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    response = {"id": f"resp_{serial}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"output": [item]}}


def _chat_completions(step, serial):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": step}, "stop"
    chunk = {"id": f"c{serial}", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


def _gemini_content(step, serial):
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    else:
        part = {"text": step}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_APIS = {
    "/messages": _anthropic_messages,
    "/responses": _openai_responses,
    "/chat/completions": _chat_completions,
    ":streamGenerateContent": _gemini_content,
}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
