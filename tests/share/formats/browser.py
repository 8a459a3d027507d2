"""Headless browsers, with no driver: Chromium over its DevTools pipe, and Firefox by Marionette."""

import contextlib
import json
import os
import select
import shutil
import socket
import subprocess

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
    "--remote-debugging-pipe",
)
_FIREFOX = {
    "marionette.port": 0,  # Any free one.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.legacyUserProfileCustomizations.stylesheets": True,
}
_TIMEOUT_SECONDS = 60
_KEY_CODES = {"Tab": 9, "Enter": 13, "Home": 36, "/": 191}
_KEY_TEXTS = {"Enter": "\r", "/": "/"}


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextlib.contextmanager
def open_chromium(profile):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [find_chromium(), *_FLAGS, *as_root, f"--user-data-dir={profile}"]
    # Chromium wants the pipe on descriptors 3 and 4.
    wrapped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = {"PATH": os.environ["PATH"], "HOME": str(profile)}
    with subprocess.Popen(wrapped, bufsize=0, env=environment, **pipes) as process:
        try:
            yield Chromium(process)
        finally:
            process.terminate()


@contextlib.contextmanager
def open_firefox(profile):
    (profile / "chrome").mkdir(parents=True)
    # Or its window cannot be as narrow as a phone.
    (profile / "chrome/userChrome.css").write_text("* { min-width: 0 !important }")
    settings = (f"user_pref({name!r}, {json.dumps(value)});" for name, value in _FIREFOX.items())
    (profile / "user.js").write_text("\n".join(settings))
    command = [find_firefox(), "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {"PATH": os.environ["PATH"], "HOME": str(profile)}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=environment, **output) as process:
        try:
            port = next(line.split()[-1] for line in process.stdout if "Listening on port" in line)
            with socket.create_connection(("127.0.0.1", int(port)), _TIMEOUT_SECONDS) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.kill()


class Page:
    """What both browsers do by running a script."""

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(n => n.textContent)")

    def focus(self, selector):
        self.value(f"document.querySelector({selector!r}).focus()")

    def click(self, selector):
        self.focus(selector)
        self.value(f"document.querySelector({selector!r}).click()")

    def box(self, selector):
        return self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")


class Firefox(Page):
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession")

    def call(self, command, **params):
        message = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def resize(self, width, height):
        frame = self.value("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("SetWindowRect", width=width + frame[0], height=height + frame[1])

    def visit(self, url):
        for address in ("about:blank", url):
            self.call("Navigate", url=address)

    def value(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


class Chromium(Page):
    def __init__(self, process):
        self._process, self._buffer, self._count, self._session = process, b"", 0, {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1400, 950)

    def call(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._count:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.value("new Promise(requestAnimationFrame)")

    def visit(self, url):
        """Load a page afresh, even if only the part after "#" differs."""
        for address in ("about:blank", url):
            self.events.clear()
            self.call("Page.navigate", url=address)
            while not self.events_of("Page.loadEventFired"):
                self._receive()

    def go(self, steps):
        """Go back or forward within the page, and wait until it has been told."""
        self.value(f"new Promise(done => {{ onpopstate = () => done(); history.go({steps}) }})")

    def events_of(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, expression):
        options = {"returnByValue": True, "awaitPromise": True}
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def press(self, key):
        event = {"key": key, "windowsVirtualKeyCode": _KEY_CODES[key]}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=_KEY_TEXTS.get(key, ""), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def type_into(self, selector, text):
        """Replace what the field holds."""
        self.focus(selector)
        self.value("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def _receive(self):
        while b"\0" not in self._buffer:
            assert select.select([self._process.stdout], [], [], _TIMEOUT_SECONDS)[0], "no answer"
            chunk = self._process.stdout.read(1 << 20)
            assert chunk, "the browser has ended"
            self._buffer += chunk
        raw, _, self._buffer = self._buffer.partition(b"\0")
        message = json.loads(raw)
        if "method" in message:
            self.events.append(message)
        return message
