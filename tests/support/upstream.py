"""A scripted model server on loopback, for the proxy to forward to."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = object()
TIMEOUT = 60


class Received(NamedTuple):
    path: str
    headers: object
    body: bytes

    @property
    def messages(self):
        return json.loads(self.body)["messages"]


class Upstream(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.answers = [], queue.Queue()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, body, status=200, headers=None):
        headers = {"Content-Type": "application/json", **(headers or {})}
        self.answers.put((status, headers, [json.dumps(body).encode()]))

    def stream(self, *steps):
        """A step is bytes to send, an Event to wait for, or HANG_UP."""
        self.answers.put((200, {"Content-Type": "text/event-stream"}, steps))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.path, self.headers, body))
        answer = self.server.answers.get_nowait()
        if answer is HANG_UP:
            self.close_connection = True
            return
        status, headers, steps = answer
        self.send_response(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for step in [*steps, b""]:
            if isinstance(step, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(step), step))
            elif step is HANG_UP or not step.wait(TIMEOUT):
                self.close_connection = True
                return

    do_GET = do_POST

    def log_message(self, *args):
        pass


def completion(message, finish="stop"):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def completion_chunk(text, finish=None):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n".encode() + (b"data: [DONE]\n\n" if finish else b"")


def message(content, stop="end_turn"):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": content,
        "stop_reason": stop,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def event(type, **fields):
    return f"event: {type}\r\ndata: {json.dumps({'type': type, **fields})}\r\n\r\n".encode()


def text_event(text):
    return event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})


MESSAGE_START = event("message_start", message=message([], None)) + event(
    "content_block_start", index=0, content_block={"type": "text", "text": ""}
)
MESSAGE_END = (
    event("content_block_stop", index=0)
    + event("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 2})
    + event("message_stop")
)
