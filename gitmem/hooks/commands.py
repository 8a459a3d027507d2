"""What a shell command is about to do: the files that it prints, and the programs that it runs."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.harnesses.reading.bash import Command
from gitmem.text.words import word_set

_PRINTERS = word_set("bat cat head less more nl sed tail")
_DEFAULT_LINES = 10  # Of `head` and `tail`.
# A note may well mention one of these without being about it.
_EVERYDAY = _PRINTERS | word_set(
    "awk cd chmod cp cut date diff do done echo else exit export false fi file find for grep if jq"
    " ls mkdir mv printf pwd read rg rm set sleep sort tee test then touch tr tree true uniq wc"
    " which while xargs"
)
_EVERYDAY_GIT = word_set("add blame branch diff grep loci log ls-files rev-parse show status")
_LAUNCHERS = word_set("bash bunx node npx perl python python3 ruby sh timeout uvx zsh")
NEVER_NAMED = _EVERYDAY | _LAUNCHERS
"""The words that none of `programs` begins with."""
_RUNNERS = word_set("bundle pdm pipenv poetry uv")
"""Tools whose `run` or `exec` is followed by another command."""
_WITH_SUBCOMMANDS = _RUNNERS | word_set(
    "apt apt-get aws az brew bun cargo composer deno docker docker-compose dotnet gcloud gh git go"
    " gradle gradlew helm just kubectl make mise mix mvn npm pip pnpm podman rails rake task"
    " terraform yarn"
)


class Reading(NamedTuple):
    """The lines of a file that an agent looks at."""

    path: str
    lines: slice = slice(None)
    """The part that is read, as a slice of the file's lines."""


def readings(commands: Iterable[Command], start: str) -> list[Reading]:
    """Return what a script prints of files. `start` is its first folder, which may be relative."""
    found: list[Reading] = []
    for command in commands:
        if command.program in _PRINTERS and not (command.outputs or command.document):
            lines, files = _printed(command.program, command.arguments)
            folder = os.path.join(start, command.folder)
            found += (Reading(os.path.join(folder, f), lines) for f in (*files, *command.inputs))
            if not files and found and found[-1].lines == slice(None):
                # It is at the end of a pipe, as in `nl FILE | sed -n 10,20p`.
                found[-1] = Reading(found[-1].path, lines)
    return found


def programs(commands: Iterable[Command]) -> tuple[str, ...]:
    """Return what a script runs, as people name it: `pytest`, `make deploy` or `migrate.sh`."""
    return tuple(name for c in commands for name in _names([c.program, *(c.git or c.arguments)]))


def _printed(program: str, arguments: list[str]) -> tuple[slice, list[str]]:
    """Return the lines that a program such as `head` prints, and the files that it names."""
    files = [word for word in arguments if not re.fullmatch(r"-.*|\+?\d*", word)]
    options = " ".join(word for word in arguments if word not in files)
    if program == "sed":
        span = (
            re.match(r"(\d{1,9})(?:,(\d{1,9}))?", files[0]) if files and "-n" in options else None
        )
        lines = slice(int(span[1]) - 1, int(span[2] or span[1])) if span else slice(None)
        return lines, files[1:]
    if program not in ("head", "tail"):
        return slice(None), files
    number = re.search(r"\d{1,9}", options)
    count = int(number[0]) if number else _DEFAULT_LINES
    if program == "head":
        return slice(count), files
    return slice(count - 1 if "+" in options else -count, None), files


def _names(words: list[str]) -> Iterator[str]:
    """Yield the name of what one command runs, without its options, launchers and variables."""
    operands = [word for word in words if re.fullmatch(r"[A-Za-z./~][\w./~:@-]*", word)]
    while operands and os.path.basename(operands[0]) in _LAUNCHERS:
        del operands[0]
    if not operands or (program := os.path.basename(operands[0])) in _EVERYDAY:
        return
    action, *rest = operands[1:] or [""]
    if program not in _WITH_SUBCOMMANDS or not action:
        yield program
    elif action in ("run", "exec") and program in _RUNNERS and rest:
        yield from _names(rest)
    elif action in ("run", "compose") and program != "go" and rest:
        yield from (f"{program} {action} {rest[0]}", f"{program} {rest[0]}")
    elif not (program == "git" and action in _EVERYDAY_GIT):
        yield f"{program} {action}"
