"""The paths that a shell command may have written, for `loci.excludePath`.

A transcript does not say which files a command changed. So this errs towards naming too many:
whatever looks like a path counts, unless the program is known only to read.
"""

import os
import re
from collections.abc import Iterator

from gitmem.harnesses._shell import heredocs, simple_commands, unquote

_READERS = frozenset(
    {"cat", "diff", "du", "echo", "file", "grep", "head", "jq", "less", "ls", "nl", "printf"}
    | {"pwd", "rg", "stat", "tail", "test", "tree", "wc"}
)
_GIT_READERS = frozenset({"add", "blame", "commit", "diff", "grep", "log", "show", "status"})
# Each argument of these is a path, even one with no slash or dot.
_FILE_TOOLS = frozenset({"cp", "install", "ln", "mv", "rm", "rsync", "tee", "touch", "truncate"})
_IN_PLACE = re.compile(r"-[A-Za-z]*i|--in-place")
_REDIRECT = re.compile(r"""(?:[^"'>]|"[^"]*"|'[^']*')*>+(.*)""", re.DOTALL)
_NAME = re.compile(r"[\w.~@+/-]+")
_LONGEST_PATH = 1024


def written_paths(command: str) -> list[str]:
    """Return the paths, each absolute or relative to the folder in which the command began."""
    documents = heredocs(command)
    for document in documents:
        command = command.replace(f"\n{document}", "\n", 1)
    folder = ""
    paths: list[str] = []
    for words in simple_commands(command.replace("\\\n", " ")):
        program = os.path.basename(words[0])
        if program in ("cd", "pushd") and len(words) > 1:
            folder = os.path.join(folder, unquote(words[-1]))
            continue
        names = list(_redirected(words))
        if not _only_reads(program, words[1:]):
            names += _named(program, words[1:])
            if program != "tee" and any("<<" in word for word in words):
                # The here-document is a script or a patch, and not a file's content.
                names += (name for document in documents for name in _path_like(document))
        paths += (os.path.join(folder, name) for name in names if name)
    return [path for path in dict.fromkeys(paths) if len(path) <= _LONGEST_PATH]


def _redirected(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if redirect := _REDIRECT.fullmatch(word):
            yield unquote((redirect[1] or following).partition("<")[0])


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program == "git":
        return bool(arguments) and arguments[0] in _GIT_READERS
    if program == "sed":
        return not any(map(_IN_PLACE.match, arguments))
    if program == "find":
        return not any(argument.startswith(("-exec", "-delete")) for argument in arguments)
    return program in _READERS


def _named(program: str, arguments: list[str]) -> Iterator[str]:
    for argument in map(unquote, arguments):
        if not argument.startswith("-") and (program in _FILE_TOOLS or "/" in argument):
            yield argument
        yield from _path_like(argument)


def _path_like(text: str) -> list[str]:
    return [name for name in _NAME.findall(text) if "/" in name or "." in name.rstrip(".")]
