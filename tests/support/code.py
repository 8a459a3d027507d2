"""Small pieces of source for tests to commit."""

RETRY = """\
def retry(call, attempts=3):
    for attempt in range(attempts):
        if response := call(timeout=2 ** attempt, label="upstream request"):
            return response
    raise TimeoutError("the upstream never answered")
"""

# As a formatter with a short line length and other quotes would leave it.
RETRY_FORMATTED = """\
def retry(
    call,
    attempts=3,
):
    for attempt in range(
        attempts
    ):
        if response := call(
            timeout=2**attempt,
            label='upstream request',
        ):
            return response
    raise TimeoutError(
        'the upstream never answered'
    )
"""

PARSE = """\
def parse_header(line):
    name, _, value = line.partition(":")
    return name.strip().lower(), value.strip()
"""

CHECKSUM = """\
def checksum(payload):
    total = sum(payload) % 65521
    return total.to_bytes(2, "big")
"""

BASE = '''\
"""A client."""

VERSION = "1.0"


def connect(host):
    return open_socket(host, port=443)
'''

WHY_RETRY = "Add retries because the upstream drops one request in ten during deploys."
WHY_PARSE = "Lower-case header names because the proxy changes their case."


def module(*parts):
    return "\n\n".join(parts)


def sessions(answer):
    return [memory["session"] for memory in answer["memories"]]


def linked(project, *revisions):
    """The sessions behind each commit."""
    return {
        entry["commit"]: set(sessions(entry))
        for entry in project.json("log", *revisions)["commits"]
    }
