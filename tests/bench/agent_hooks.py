"""What an agent's hooks cost, in idle runs of `index`, on a large file with a long history.

Run `python -m tests.bench.agent_hooks COMMONS_LANG`, with a clone of apache/commons-lang. It works
in a copy, with a scratch HOME. Each round is a new session, and the times are CPU time.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gitmem.hooks import agent_settings
from tests.bench.timing import cost, median
from tests.support.project import Project

ROUNDS = 9
FOLDER = "src/main/java/org/apache/commons/lang3"
EXPLAINED = f"{FOLDER}/StringUtils.java"
OLD = "        return cs == null || cs.length() == 0;\n"
NEW = "        return cs == null || 0 == cs.length();\n"
CALLS = {
    "prompt, silent": ("prompt", {"prompt": "Fix the typo in the site's download page."}),
    "command, silent": ("use", {"tool_input": {"command": "ls src && git status | head"}}),
    "failure, silent": ("used", {"tool_input": {"command": "ls gone"}, "error": "No such file"}),
    "read, silent": ("use", {"tool_input": {"file_path": f"{FOLDER}/BitField.java"}}),
    "long read, silent": ("use", {"tool_input": {"file_path": f"{FOLDER}/ArrayUtils.java"}}),
    # The shell script cannot rule this one out, since a gotcha names the program.
    "near miss, silent": ("use", {"tool_input": {"command": "mvn -q compile"}}),
    "edit, silent": (
        "edit",
        {"tool_input": {"file_path": EXPLAINED, "old_string": "import java.util.Locale;"}},
    ),
    "briefing": ("start", {}),
    "prompt": ("prompt", {"prompt": "Use CharSequence.isEmpty in StringUtils."}),
    "command": ("use", {"tool_input": {"command": "mvn verify"}}),
    "read": ("use", {"tool_input": {"file_path": EXPLAINED}}),
    "edit": ("edit", {"tool_input": {"file_path": EXPLAINED, "old_string": NEW}}),
}


def prepare(source, folder):
    subprocess.run(["git", "clone", "-q", "--shared", source, folder], check=True)
    project = Project(folder)
    reply = (
        "Why StringUtils.java:isEmpty: the style check wants constants first\n"
        "Dropped: CharSequence.isEmpty in StringUtils, since Java 8 lacks it"
    )
    project.agent("Tidy isEmpty.", reply, {EXPLAINED: project.read(EXPLAINED).replace(OLD, NEW, 1)})
    project.commit()
    project.loci("init", "--no-hooks", "--agent", "claude")
    project.loci("remember", "`mvn verify` needs the network.", "--type", "gotcha")
    project.loci("remember", "Stay on Java 8.", "--at", f"{EXPLAINED}:isBlank", "--pin")
    project.loci("index")
    return project


def measure(project):
    """Measure all in turn, so that other load falls on all alike."""
    costs = {name: [] for name in ("index", *CALLS)}
    for round_ in range(ROUNDS):
        costs["index"].append(cost(["git", "loci", "index"], project.root))
        for name, (moment, fields) in CALLS.items():
            told = project.json("status")["told"]["times"] if round_ == 0 else 0
            stdin = json.dumps({"session_id": f"{name} {round_}", **fields}).encode()
            command = ["sh", "-c", agent_settings.command("claude", moment)]
            costs[name].append(cost(command, project.root, stdin=stdin))
            if round_ == 0:
                has_spoken = project.json("status")["told"]["times"] > told
                assert has_spoken != name.endswith("silent"), name
    idle = median(costs["index"]).cpu
    for name, measured in costs.items():
        typical, first = median(measured).cpu, measured[0].cpu
        print(f"{name:<18} {typical:.3f} s, {typical / idle:.2f} idle; first {first / idle:.2f}")


def main(source):
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        Path(scratch, ".gitconfig").write_text(
            "[user]\nname = Test User\nemail = test@example.invalid\n[loci]\nmodel = none\n"
        )
        measure(prepare(source, Path(scratch, "commons-lang")))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
