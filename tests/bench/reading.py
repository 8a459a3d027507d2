"""What the reader costs besides its model: the size of its requests, and our CPU and memory.

    python -m tests.bench.reading REPOSITORY

Give it a copy that has run `git loci init`, since it stores filler there in place of answers.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FILLER = "The earlier code could not cope with this case, so it is handled here instead. " * 2


def measured(repository, *arguments):
    command = [sys.executable, "-m", "gitmem", "distill", *arguments]
    child = subprocess.Popen(command, cwd=repository, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    print(f"{arguments[0]}: {seconds:.1f} s of CPU, {megabytes:.0f} MB, exit status {status}")


def filler_for(request):
    """An answer with a summary and up to three reasons for each turn, and some warnings."""
    answer = {"turns": [], "reasons": [], "dropped": [], "handoff": {"goal": FILLER}}
    for place, turn in enumerate(request.split("\nTURN ")[1:]):
        if said := re.search(r"^(?:USER|AGENT): ([A-Za-z ]{20,60})", turn, re.M):
            item, text = {"turn": turn[:6], "quote": said[1]}, f"{said[1]}. {FILLER}"
            answer["turns"].append(item | {"summary": text, "topics": ["filler"]})
            files = re.findall(r"^FILE (\w+)", turn, re.M)
            for share, word in enumerate(("First", "Second", "Third")[: len(files)]):
                reason = {"changes": files[share::3], "why": f"{word}: {text}"}
                answer["reasons"].append(item | reason)
            if place % 3 == 0:
                dropped = {"how": "declined", "approach": said[1], "why": FILLER, "asks": [said[1]]}
                answer["dropped"].append(item | dropped)
    return json.dumps(answer)


def main(repository):
    with tempfile.TemporaryDirectory() as folder:
        measured(repository, "--requests", folder)
        requests = {path: path.read_text() for path in Path(folder).glob("*.txt")}
        sizes = [len(text) for text in requests.values()]
        print(f"{len(sizes)} requests, {sum(sizes):,} characters, the longest {max(sizes):,}")
        for path, text in requests.items():
            path.with_suffix(".json").write_text(filler_for(text))
        measured(repository, "--answers", folder)


if __name__ == "__main__":
    main(sys.argv[1])
