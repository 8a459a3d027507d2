"""Inferring edits from a shell command or an unknown tool's input, where no diff was recorded.

An inferred edit is a guess: it holds the text that the call spells out, for each file that the
call writes. It becomes a link only if a commit has that text in that file. One with no text says
only that the whole file was replaced, as by `cp`. One with no path is a substitution in files
that the command does not spell out, as with a glob or `xargs`.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from gitmem.harnesses.reading import shell
from gitmem.harnesses.reading.bash import Command, unescape
from gitmem.harnesses.reading.edits import (
    absolute,
    diff_edit,
    edit_between,
    patch_edits,
    requested_patch,
)
from gitmem.harnesses.reading.values import keyed_texts, text_field
from gitmem.model import Edit
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import word_set

# A script that names more files than this mostly reads them.
_MAX_FILES_IN_SCRIPT = 8

_EDITORS = frozenset({"sed", "gsed", "perl"})
_INTERPRETER = lazy_pattern(r"(?:python[\d.]*|node|bun|deno|ruby|perl|php|uv)")
_WRITES = lazy_pattern(r"""(?i)write|\.dump\(|file_put_contents|inplace|["'][wa>]\+?["']""")
_STRING = lazy_pattern(r'''(?s)("""|\'\'\'|["'`])((?:\\.|(?!\1)[^\\])*+)\1''')
_FILE_NAME = lazy_pattern(r"[\w~@./-]*(?:\w\.[A-Za-z]\w{0,9}|file)")
_SUBSTITUTION = lazy_pattern(
    r"(?s)(?<![A-Za-z])s([/|#@,:!])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1"
)
_INSERTION = lazy_pattern(r"(?s)(?:^|[\d$/]) ?[aic](?:\\\n?| )(.+)")
_FILE_HEADER = lazy_pattern(r"(?m)^--- [^\n]*\n\+\+\+ (?:b/)?([^\t\n]+)[^\n]*\n(?=@@)")
_WRITING_TOOL = lazy_pattern(
    r"(?i)write|edit|replace|insert|create|patch|append|update|modify|apply"
)
_PATH_KEY = r"\w*path\w*|(?:target)?file(?:name)?|uri"
_OLD_KEY = lazy_pattern(r"(?i)old|search|find|pattern|needle|original")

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


def from_commands(
    commands: Iterable[Command], start: str, at: float, earlier: Sequence[Edit]
) -> Iterator[Edit]:
    """Yield the edits that a script spells out. It may copy a file that an `earlier` one wrote."""
    made: list[Edit] = []
    piped = ""
    for command in commands:
        program, arguments, folder, targets, _, document = command
        if program in ("xargs", "find") and (inner := _EDITORS.intersection(arguments)):
            program = min(inner)
            arguments = [*arguments[arguments.index(program) + 1 :], "*"]
        cwd = absolute(start, folder) if folder else start
        printed = _printed(program, arguments, document)
        operands = [argument for argument in arguments if not argument.startswith("-")]
        given, piped = document or piped, printed
        if program == "tee":
            found = [_written(path, given, at) for path in operands]
        elif program in ("cp", "mv", "install") and len(operands) == 2:
            found = _copied(absolute(cwd, operands[0]), operands[1], [*earlier, *made], at)
        elif program in ("patch", "apply_patch") or command.git[:1] == ["apply"]:
            found = _patched(given, cwd, at)
        elif program in _EDITORS and shell.edits_in_place(arguments):
            found = _substituted(operands, at)
        elif _INTERPRETER.fullmatch(program) and not targets:
            found = _scripted(given or max(arguments, key=len, default=""), at)
        else:
            found = [_written(path, printed, at) for path in targets]
        yield from _built(command, at)
        for edit in found:
            path = absolute(cwd, edit.path)
            if not edit.path and edit.removed:
                yield replace(edit, inferred=True)
            elif path and not re.search(r"[$*<>\0]|^/dev/\w+$", path):
                made.append(replace(edit, path=path, inferred=True))
                yield made[-1]


def from_tool(name: str, arguments: Any, cwd: str, at: float) -> list[Edit]:
    """Return the edits in the input of a tool that we do not know, such as an MCP server's."""
    if not _WRITING_TOOL.search(name):
        return []
    path = text_field(arguments, _PATH_KEY)
    texts = [(key, text) for key, text in keyed_texts("", arguments) if text != path]
    found = [edit for _, text in texts for edit in _patched(text, cwd, at)]
    if not found and path:
        texts = [(key, text) for key, text in texts if not re.search("(?i)path|mode|messag", key)]
        old = "\n".join(text for key, text in texts if _OLD_KEY.match(key))
        new = "\n".join(text for key, text in texts if not _OLD_KEY.match(key))
        found = [edit_between(path, old, new, at)] if new else []
    placed = (replace(edit, path=absolute(cwd, edit.path), inferred=True) for edit in found)
    return [edit for edit in placed if edit.path]


def _built(command: Command, at: float) -> list[Edit]:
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


def _printed(program: str, arguments: list[str], document: str) -> str:
    """Return what a command prints, as far as it spells that out."""
    if program in ("echo", "printf"):
        words = (word for word in arguments if word not in ("-e", "-n", r"%s\n", "%s"))
        return unescape(("\n" if program == "printf" else " ").join(words))
    return document if program == "cat" else ""


def _written(path: str, text: str, at: float) -> Edit:
    return edit_between(path, "", text, at)


def _copied(source: str, target: str, known: Sequence[Edit], at: float) -> list[Edit]:
    if target.endswith(("/", ".")):
        target = os.path.join(target, os.path.basename(source))
    written = [replace(edit, path=target, at=at) for edit in known if edit.path == source]
    return written or [Edit(path=target, at=at)]


def _patched(patch: str, cwd: str, at: float) -> list[Edit]:
    if requested_patch(patch):
        return patch_edits(cwd, patch, at)
    _, *parts = _FILE_HEADER.split(patch)
    return [diff_edit(path, diff, at) for path, diff in zip(parts[::2], parts[1::2], strict=True)]


def _substituted(operands: list[str], at: float) -> list[Edit]:
    """Return the edits of `sed -i` or `perl -i`. Its operands are scripts, and then files."""
    files = [word for word in operands[1:] if re.fullmatch(r"[\w~@+./ -]+", word)]
    files = [file for file in files if not re.fullmatch(r"s/.*/.*/\w*|/.*/d|\d+ ?[aicd]\b.*", file)]
    removed, added = [], []
    files = [file for file in files if file.strip("+ ")]  # `find -exec` ends with a plus.
    for script in (word for word in operands if word not in files):
        pairs = _SUBSTITUTION.findall(script)
        removed += [re.sub(r"\\(\W)", r"\1", old.strip("^$")) for _, old, _ in pairs]
        texts = [new for _, _, new in pairs] or _INSERTION.findall(script)
        added += [unescape(re.sub(r"[\\$]\d", " ", text)) for text in texts]
    edit = edit_between("", "\n".join(removed), "\n".join(added), at)
    if not edit.added and not edit.removed:
        return []
    return [replace(edit, path=file) for file in files] or [edit]


def _scripted(script: str, at: float) -> list[Edit]:
    """Return the strings of a script that writes files, as an edit of each file that it names."""
    if not _WRITES.search(script):
        return []
    strings = [unescape(text) for _, text in _STRING.findall(script)]
    files = list(dict.fromkeys(filter(_FILE_NAME.fullmatch, strings)))
    text = "\n".join(string.strip("\n") for string in strings if string not in files)
    if not text.strip() or len(files) > _MAX_FILES_IN_SCRIPT:
        return []
    return [_written(file, text, at) for file in files]
