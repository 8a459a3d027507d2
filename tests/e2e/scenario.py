"""One short piece of work that every agent carries out. The readers' samples tell of it too."""

from collections import deque

FILES = {"net.py": "def timeout():\n    return 5\n"}

FIRST_PROMPT = "Raise the timeout to 30 seconds because the gateway is slow to wake."
FIRST_REPLY = "The timeout is now 30 seconds, since a cold gateway needs 20 seconds to answer."
NEW_LINES = ("    cold_start_seconds = 20", "    return cold_start_seconds + 10")
FAILED_LINE = "    return never_written()"

SECOND_PROMPT = "Add a backoff helper so that retries spread out, and commit everything."
SECOND_REPLY = "I added backoff, which doubles the delay on each attempt, and committed it."
NEW_FILE = "def backoff(attempt):\n    return min(2**attempt, 60)\n"
COMMIT_MESSAGE = "Wait longer for the gateway"

DELEGATING_PROMPT = "Have a subagent add jitter, because clients all hit the gateway at once."
TASK = "Write jitter.py. Never modify the test files."
SUBAGENTS_FILE = "def jitter(attempt):\n    return (attempt * 37) % 11\n"


def play(agent):
    """Two turns of one session: a failed edit and a good one, then a new file and a commit."""
    agent.ask(
        FIRST_PROMPT,
        *agent.read("net.py"),
        agent.edit("missing.py", "    return absent()", FAILED_LINE),
        agent.edit("net.py", "    return 5", "\n".join(NEW_LINES)),
        FIRST_REPLY,
    )
    agent.ask(
        SECOND_PROMPT,
        agent.write("retry.py", NEW_FILE),
        agent.shell("git commit -m 'Nothing is staged yet'"),
        agent.shell(f"git add net.py retry.py && git commit -m '{COMMIT_MESSAGE}'"),
        SECOND_REPLY,
        resume=True,
    )


def play_with_a_subagent(agent):
    """One turn, in which a subagent is given a task and writes a file."""

    def is_subagents(request):
        return TASK in request.text and DELEGATING_PROMPT not in request.text

    steps = deque([agent.write("jitter.py", SUBAGENTS_FILE), "I wrote jitter.py."])
    agent.server.other_scripts[is_subagents] = steps
    agent.ask(DELEGATING_PROMPT, *agent.delegate(TASK), "The subagent added jitter.py.")


def assert_delegated(exchanges, root):
    """The subagent's edit is in the user's session, and its task is not the user's words."""
    said = [remark.text for e in exchanges for remark in e.remarks() if remark.speaker == "user"]
    assert said == [DELEGATING_PROMPT]
    assert len({exchange.session for exchange in exchanges}) == 1
    (edit,) = [edit for exchange in exchanges for edit in exchange.edits]
    assert (edit.path, edit.added) == (f"{root}/jitter.py", tuple(SUBAGENTS_FILE.splitlines()))
