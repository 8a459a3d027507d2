"""Write the list of ordinary words of programming, which count as public in every repository.

Usage: python tests/bench/ordinary_words.py CLONE... > gitmem/privacy/ordinary_words.txt

A word is listed if the commit messages or docs of several of the projects use it in prose. Only
uses in lower case count, which keeps the names of people out.
"""

import re
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

from gitmem.text.words import stem

FEWEST_PROJECTS = 4
COMMITS = 15_000
# Code, addresses, handles and trailers are no prose.
NOT_PROSE = re.compile(r"(?s:```.*?```)|\S*(?:@|://|www\.)\S*|(?m:^\s*[\w-]+-[Bb]y:.*)")
WORD = re.compile(r"(?<![\w/.-])[a-z][a-z0-9]{0,19}(?![\w/]|\.\w)")


def prose(clone):
    messages = ("log", f"-{COMMITS}", "--no-merges", "--format=%B")
    docs = ("grep", "-hI", "", "HEAD", "--", "*.md", "*.rst", "*.adoc", "*.mdx")
    for command in (messages, docs):
        output = subprocess.run(["git", "-C", clone, *command], capture_output=True).stdout
        yield NOT_PROSE.sub(" ", output.decode(errors="replace"))


def main(clones):
    projects, uses = Counter(), Counter()
    for clone in clones:
        words = Counter(word for text in prose(clone) for word in WORD.findall(text))
        projects.update({stem(word) for word in words})
        uses.update(words)
    # Each stem is written as its commonest word, so that the list outlives the stemmer.
    commonest = {stem(word): word for word, _ in reversed(uses.most_common())}
    shared = (commonest[each] for each, count in projects.items() if count >= FEWEST_PROJECTS)
    names = ", ".join(sorted(project_name(clone) for clone in clones))
    heading = f"Made by tests/bench/ordinary_words.py, from {names}."
    print(textwrap.fill(heading, 100, initial_indent="# ", subsequent_indent="# "))
    print(textwrap.fill(" ".join(sorted(shared)), 100))


def project_name(clone):
    folder = Path(clone).resolve()
    return (folder.parent if folder.name == "repo" else folder).name.replace("+", "/")


if __name__ == "__main__":
    main(sys.argv[1:])
