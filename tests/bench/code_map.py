"""Compare the code map with `git grep` on sampled Go functions, and account for each difference.

Usage: python tests/bench/code_map.py CLONE [COUNT] [SEED]

The sample, and the verdict on what is a comment or a string, owe nothing to tree-sitter.
"""

import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from gitmem.codemap import code
from gitmem.languages.registry import language_for
from gitmem.workspace import Workspace

DEFINITION = r"^func (\([^)]*\) )?({})[[(]"
NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`""", re.S)


def grep(repo, *args):
    rows = repo.attempt("grep", "-nIz", *args).stdout.decode(errors="replace").split("\n")[:-1]
    return {(p, int(n)): text for p, n, text in (row.split("\0", 2) for row in rows)}


def headers(repo, name):
    found = grep(repo, "-E", DEFINITION.format(name))
    return {place: text for place, text in found.items() if place[0].endswith(".go")}


def explain(root, path, line, name):
    """Why a line that holds the word is no usage."""
    if language_for(path) is None:
        return "in a file without a grammar"
    text = (root / path).read_text()
    if path.endswith(".md"):
        lines = text.split("\n")
        if sum(row.lstrip().startswith("```") for row in lines[:line]) % 2:
            return "in a fenced block of Markdown"
        spans = " ".join(lines[line - 1].split("`")[1::2])
        return "UNEXPLAINED" if re.search(rf"\b{name}\b", spans) else "in Markdown prose"
    if not path.endswith(".go"):
        return "in text of another language"
    for word in re.finditer(rf"\b{name}\b", text):
        if text.count("\n", 0, word.start()) + 1 == line:
            holder = next((m for m in NOT_CODE.finditer(text) if m.end() > word.start()), None)
            if holder is None or holder.start() > word.start():
                return "UNEXPLAINED"
    return "in a comment" if holder[0].startswith("/") else "in a string"


def main(clone, count=50, seed=1):
    tally = Counter()
    with Workspace(Path(clone)) as workspace:
        repo = workspace.repo
        for label in ("first", "second"):
            start = time.process_time()
            code.find(workspace, "main")
            print(f"{label} query: {time.process_time() - start:.2f} s CPU")
        lines = headers(repo, r"\w+").values()
        names = sorted({re.match(r"func (?:\(.*?\) )?(\w+)", text)[1] for text in lines})
        # Nothing calls a test, so tests would agree for free.
        names = [name for name in names if not name.startswith(("Test", "Benchmark"))]
        for name in random.Random(int(seed)).sample(names, int(count)):
            defined = set(headers(repo, name))
            found = code.find(workspace, name, limit=1000).definitions
            places = {(d.path, d.start_line) for d in found}
            tally["definitions: both"] += len(defined & places)
            for path, line in defined - places:
                tally[f"definitions: git grep only, {explain(repo.root, path, line, name)}"] += 1
            for other in (d for d in found if (d.path, d.start_line) not in defined):
                tally[f"definitions: map only, a {other.kind} of that name"] += 1

            words = set(grep(repo, "-wF", name)) - places
            used = {(u.path, u.line) for u in code.usages(workspace, name).usages}
            tally["usages: both"] += len(words & used)
            tally["usages: map only, UNEXPLAINED"] += len(used - words - places)
            for path, line in sorted(words - used):
                reason = explain(repo.root, path, line, name)
                tally[f"usages: git grep only, {reason}"] += 1
                if reason == "UNEXPLAINED":
                    print(f"{name} at {path}:{line}")
    for kind, number in sorted(tally.items()):
        print(f"{number:6} {kind}")
    return any(number for kind, number in tally.items() if "UNEXPLAINED" in kind)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
