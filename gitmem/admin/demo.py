"""A scratch repository with a short past: three agent sessions, then a refactoring by hand."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.errors import LociError
from gitmem.git.repo import Repo

_SAMPLES = Path(__file__).parent.parent / "samples"
_SAMPLE_ROOT = '"/payments'
_COMMITS = {
    "retry": ("2026-03-02T13:00:00Z", "Retry on 502"),
    "jitter": ("2026-03-16T13:00:00Z", "Add jitter"),
    "idempotency": ("2026-04-07T13:00:00Z", "Fix double charge"),
}


@contextmanager
def demo_repository(folder: Path) -> Iterator[Path]:
    """Build the demo and yield its root. Until exit, its settings replace the user's."""
    if folder.exists() and any(folder.iterdir()):
        raise LociError(f"{folder} is not empty", "name a new folder")
    root, store = folder.resolve() / "payments", folder.resolve() / "claude"
    saved = dict(os.environ)
    for name in [name for name in saved if name.startswith("GIT_")]:
        del os.environ[name]
    # Git 2.31 has no GIT_CONFIG_GLOBAL, so it gets another home.
    os.environ.update(
        CLAUDE_CONFIG_DIR=str(store),
        GIT_CONFIG_NOSYSTEM="1",
        HOME=str(root.parent),
        XDG_CACHE_HOME=str(root.parent),
        XDG_CONFIG_HOME=str(root.parent),
        XDG_DATA_HOME=str(root.parent),
    )
    try:
        _build(root, store / "projects" / "payments")
        yield root
    finally:
        os.environ.clear()
        os.environ.update(saved)


def _build(root: Path, sessions: Path) -> None:
    sessions.mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    repo = Repo(root)
    repo.run("config", "user.name", "Demo")
    repo.run("config", "user.email", "demo@example.invalid")
    client = root / "client.py"

    def commit(date: str, message: str) -> None:
        repo.run("add", "--all")
        repo.run("commit", "-m", message, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    for name, (date, message) in _COMMITS.items():
        transcript = (_SAMPLES / f"{name}.jsonl").read_text()
        here = transcript.replace(_SAMPLE_ROOT, json.dumps(str(root))[:-1])
        (sessions / f"{name}.jsonl").write_text(here)
        records = map(json.loads, transcript.splitlines())
        (edit,) = (record["toolUseResult"] for record in records if "toolUseResult" in record)
        if not client.exists():
            client.write_text(edit["originalFile"])
            commit("2026-02-23T13:00:00Z", "Add the client")
        client.write_text(edit["content"])
        commit(date, message)

    rest, _, retry = client.read_text().replace("retry(", "with_retries(").rpartition("\n\ndef ")
    imports = "import random\nimport time\nimport urllib.error\n"
    (root / "backoff.py").write_text(f"{imports}\n\ndef {retry}")
    rest = rest.replace(imports, "").replace("uuid\n", "uuid\n\nfrom backoff import with_retries\n")
    client.write_text(rest)
    commit("2026-05-11T13:00:00Z", "Tidy up")
