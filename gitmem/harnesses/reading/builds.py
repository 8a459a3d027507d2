"""Knowing the commands of package managers and code generators, whose edits no log records."""

import re

from gitmem.harnesses.reading.bash import Command
from gitmem.model import Edit
from gitmem.text.words import word_set

_PACKAGE_MANAGERS = word_set(
    "bun bundle cargo composer dart deno dotnet flutter go npm pdm pipenv pixi pnpm poetry uv yarn"
)
_CHANGES_PACKAGES = word_set(
    "add get i install lock remove require rm tidy uninstall up update upgrade"
)
_RUNS_SOMETHING = word_set("exec pip run test tool")
_TAKES_A_VALUE = word_set(
    "--cwd --dir --features --filter --group --index --optional --prefix --project --registry"
    " --version --workspace -C -F -G -v"
)
_PACKAGE = r"@?[A-Za-z][\w./-]*"  # Up to its version or its extras.
_RUNNERS = _PACKAGE_MANAGERS | word_set(
    "bash buf bunx gradle gradlew just make mise mvn node npx python python3 rake sh sqlc task uvx"
)
_GENERATES = r"(?i)(?<![a-z])(?:\w*(?:code|mock|type|bind)gen|gen|(?:re)?generate|protoc?)(?![a-z])"


def edits(command: Command, at: float) -> list[Edit]:
    """Return the edit of a package manager or a generator. Which files it changed is not known."""
    program, words = command.program, command.arguments
    operands = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and before not in _TAKES_A_VALUE
    ]
    if program in _PACKAGE_MANAGERS and {"-g", "--global"}.isdisjoint(words):
        for place, word in enumerate(operands[:3]):
            if word in _RUNS_SOMETHING:
                break
            if word in _CHANGES_PACKAGES:
                found = (re.match(_PACKAGE, name) for name in operands[place + 1 :])
                names = tuple(name[0] for name in found if name and name[0] != "package")
                return [Edit(path="", at=at, added=names, inferred=True, tool="packages")]
    is_runner = program in _RUNNERS and "test" not in operands
    called = [
        program,
        *(word for word in operands[:3] if is_runner and re.fullmatch(r"\S{1,80}", word)),
    ]
    if re.search(_GENERATES, " ".join(called)):
        return [Edit(path="", at=at, inferred=True, tool="generator")]
    return []
