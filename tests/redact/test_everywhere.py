"""A secret in a conversation reaches no git object, no file of ours and no model."""

import json
import subprocess

from tests.support.chat_server import ChatServer, answering
from tests.support.reading import turns_in
from tests.support.secrets import FAKE_SECRETS


def tell(project, fake):
    """Put the secret in each part of an exchange. The file that gets it is never committed."""
    session = project.session().turn(f"Deploy the {fake.kind} service because it is due.")
    session.turn(f"Use this for the {fake.kind} service, since it fails:\n{fake.text}")
    session.write(".env", fake.text + "\n")
    session.write("services.py", f"SERVICE = {fake.kind!r}\n")
    session.tool("Bash", {"command": fake.text}, fake.text)
    session.tool("Bash", {"command": fake.text}, f"Error: refused\n{fake.text}", is_error=True)
    session.tool("Bash", {"command": f"git commit -m '{fake.text}'"}, "[main 1234567] Deploy")
    session.tool("ExitPlanMode", {"plan": f"# Deploy\n{fake.text}"}, "User has approved your plan.")
    session.say(f"It failed because the service needs this:\n{fake.text}")


def test_no_secret_is_stored_or_sent(project, tmp_path):
    assert len(FAKE_SECRETS) >= 30
    project.commit("Start", {".gitignore": ".env\n"})
    for fake in FAKE_SECRETS:
        tell(project, fake)
    project.commit("Add the services")
    project.git("config", "loci.noteAllSessions", "true")
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))

    assert project.json("init", "--no-hooks")["exchanges"] == 2 * len(FAKE_SECRETS)
    with ChatServer() as server:
        settings = {"distiller": "openai", "distillUrl": server.url, "distillModel": "small"}
        for key, value in settings.items():
            project.git("config", f"loci.{key}", value)
        for_models = project.loci("distill", "--dry-run", "--limit", "999").stdout.encode()
        last = FAKE_SECRETS[-1]
        said = {"summary": f"The service needs this: {last.text}", "quote": "because it is due"}
        server.script.append(
            answering(lambda text: json.dumps({"turns": [said | {"turn": turns_in(text)[-1]}]}))
        )
        assert project.json("distill", "--limit", "1")["memories"]
    assert project.json("sync")["sent"]["memories"] >= len(FAKE_SECRETS)
    project.loci("search", "service")
    project.loci("gc")

    dump = ["git", "cat-file", "--batch-all-objects", "--batch"]
    places = {
        f"objects of {root.name}": subprocess.check_output(dump, cwd=root)
        for root in (project.root, tmp_path / "remote.git")
    }
    files = [path for path in (project.root / ".git/loci").rglob("*") if path.is_file()]
    places |= {str(path): path.read_bytes() for path in files} | {"for models": for_models}
    # The search is a real one: where the secrets stood, it finds their marks.
    marked = {name.rpartition("/")[2] for name, text in places.items() if b"[REDACTED]" in text}
    assert {"objects of project", "journal.db", "memories.db", "for models"} <= marked
    # The keyword index keeps words in lower case.
    lowered = {name: content.lower() for name, content in places.items()}
    leaks = [
        (fake.kind, name)
        for fake in FAKE_SECRETS
        for name, content in lowered.items()
        if fake.secret.lower().encode() in content
    ]
    assert leaks == []
