"""Sync over the network: servers of our own, on loopback."""

import socketserver
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.support.team import history, notes, notices_of_first_pull, refuse, remember, texts, tip


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def git_daemon(folder):
    def handle(connection, *_):
        options = ("--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none")
        command = ["git", "daemon", *options, f"--base-path={folder}"]
        subprocess.run(command, stdin=connection, stdout=connection, check=False)

    return serving(handle)


def test_sync_purge_and_refusal_over_a_git_server(team, alice, bob):
    with git_daemon(team.folder) as address:
        for clone in (alice, bob):
            clone.git("remote", "set-url", "origin", f"git://{address}/remote.git")
        id = remember(alice, "A zebra.")
        remember(bob, "Two.")
        for clone in (alice, bob, alice):
            clone.loci("sync")
        assert texts(alice) == texts(bob) == {"A zebra.", "Two."}
        alice.loci("forget", "--purge", id)
        assert "zebra" not in history(team.remote)

        team.remote.git("config", "receive.hideRefs", "refs/notes")
        remember(bob, "Three.")
        assert "refused refs/notes/loci" in bob.loci("sync", status=1).stderr
        assert texts(bob) == {"Two.", "Three."} and texts(team.remote) == {"Two."}


def test_a_server_that_hangs_is_given_up_and_hung_up_on(alice):
    hung_up = threading.Semaphore(0)

    def say_nothing(connection, *_):
        while connection.recv(1024):
            pass
        hung_up.release()

    remember(alice, "One.")
    before = notes(alice)
    alice.git("config", "loci.syncTimeout", "1")
    with serving(say_nothing) as address:
        alice.git("remote", "set-url", "origin", f"git://{address}/x")
        assert "did not answer for 1 s" in alice.loci("sync", status=1).stderr
        (notice,) = notices_of_first_pull(alice)
    assert "did not answer" in notice and notes(alice) == before
    assert hung_up.acquire(blocking=False)


def test_a_push_that_hangs_is_given_up(team, alice):
    remember(alice, "One.")
    refuse(team.remote, "sleep 60")
    alice.git("config", "loci.syncTimeout", "2")
    assert "did not answer" in alice.loci("sync", status=1).stderr
    assert not tip(team.remote)


def test_init_never_asks_for_a_password_and_no_message_shows_one(alice, monkeypatch):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    alice.sh("printf '#!/bin/sh\\ntouch asked' >ask; chmod +x ask")
    alice.git("config", "core.askPass", str(alice.root / "ask"))
    with serving(Locked) as address:
        alice.git("remote", "set-url", "origin", f"http://{address}/x")
        (notice,) = notices_of_first_pull(alice)
        assert "cannot reach origin" in notice and not (alice.root / "asked").exists()
        told = alice.loci("sync", f"http://alice:s3cr3t-pw@{address}/x", status=1).stderr
    assert "s3cr3t" not in told
