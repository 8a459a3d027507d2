"""A chat completions server on loopback that follows a script, good answers and bad."""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatServer(ThreadingHTTPServer):
    """A step is what the model says, or a function that is given the handler to answer with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = deque()
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


def status(code, body="", headers=()):
    return lambda handler: handler.send(code, body, dict(headers))


def answering(reply):
    """A step that says what a function makes of the last message."""
    return lambda handler: handler.say(reply(handler.body["messages"][-1]["content"]))


def hang(handler):
    handler.server.closing.wait()


def trickle(handler):
    handler.send(200, "", {"Content-Length": "1000000"})
    with suppress(OSError):
        while not handler.server.closing.wait(0.02):
            handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        step = self.server.script.popleft()
        self.say(step) if isinstance(step, str) else step(self)

    def say(self, text):
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        self.send(200, json.dumps({"choices": [{"message": {"content": text}}], "usage": usage}))

    def send(self, code, body, headers=None):
        self.send_response(code)
        for name, value in ({"Content-Length": len(body.encode())} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
