"""Parsing a shell script into its commands, with tree-sitter's bash grammar."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_SCRIPT = 200_000
_PLAIN = r"[\w ./:,@+~=-]*"
_PREFIX = r"\w+=|-|(?:sudo|env|command|exec|nohup|time)$"
_SHELLS = ("bash", "sh", "zsh")


class Command(NamedTuple):
    """One call of a program. Its words have no quotes, and variables stand as they were written."""

    program: str
    """Its file name, without a folder, and without `sudo` or `env` before it."""
    arguments: list[str]
    folder: str = ""
    """Where it runs after any `cd`: absolute, or relative to where the script starts."""
    outputs: tuple[str, ...] = ()
    """The files that its standard output is sent to."""
    inputs: tuple[str, ...] = ()
    document: str = ""
    """The here-document or here-string that it reads."""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]

    @property
    def git(self) -> list[str]:
        """For git: the subcommand and its arguments, without git's own options."""
        words = self.arguments if self.program == "git" else []
        while words and words[0].startswith("-"):
            words = words[2 if words[0] in ("-C", "-c") else 1 :]
        return words


@lru_cache(maxsize=64)
def parse(script: str) -> tuple[Command, ...]:
    """Return the commands of a script in order, with those in loops, substitutions and `sh -c`."""
    commands: list[Command] = []
    folder = ""
    for command in _commands(script[:_MAX_SCRIPT]):
        program, arguments = command.program, command.arguments
        if program in ("cd", "pushd") and arguments:
            folder = os.path.join(folder, arguments[-1])
        if program in _SHELLS and len(arguments) > 1 and arguments[0] in ("-c", "-lc"):
            inner = parse(arguments[1])
            commands += (each._replace(folder=os.path.join(folder, each.folder)) for each in inner)
        else:
            commands.append(command._replace(folder=folder) if folder else command)
    return tuple(commands)


def _commands(script: str) -> Iterator[Command]:
    if re.fullmatch(_PLAIN, script):  # A hook then saves the 15 ms of loading the grammar.
        yield _command(script.split(), [])
        return
    from tree_sitter_language_pack import get_parser

    tree = get_parser("bash").parse(script.replace("\r\n", "\n").encode(errors="replace"))
    # Each node comes with the redirections that apply to it. A long list nests too deep to recurse.
    waiting: list[tuple[Node, list[Node]]] = [(tree.root_node, [])]
    while waiting:
        node, redirects = waiting.pop()
        kind, children = node.type, node.named_children
        shares: list[tuple[Node, list[Node]]]
        if kind == "command":
            own = [child for child in children if child.type.endswith("_redirect")]
            words = [_word(child) for child in children if child not in own]
            yield _command(words, own + redirects)
            shares = [(child, []) for child in children if b"$(" in _bytes(child)]
        elif kind == "redirected_statement":
            shares = [(children[0], children[1:] + redirects), *((c, []) for c in children[1:])]
        elif kind in ("list", "pipeline"):
            shares = [*((child, []) for child in children[:-1]), (children[-1], redirects)]
        else:
            shares = [] if _printed_document(node) else [(child, redirects) for child in children]
        waiting += reversed(shares)


def _command(words: list[str], redirects: list["Node"]) -> Command:
    outputs, inputs, document = [], [], ""
    nested = (inner for outer in redirects for inner in outer.children_by_field_name("redirect"))
    for redirect in [*redirects, *nested]:
        if redirect.type == "heredoc_redirect":
            document = _document(redirect)
        elif redirect.type == "herestring_redirect":
            document = _word(redirect.children[-1])
        elif targets := [_word(node) for node in redirect.children_by_field_name("destination")]:
            words += targets[1:]  # The grammar takes arguments after a file's name for more files.
            if re.match(rb"[1&]?>(?!&)", _bytes(redirect)):
                outputs.append(targets[0])
            elif _bytes(redirect).startswith(b"<"):
                inputs.append(targets[0])
    while words and re.match(_PREFIX, words[0]):
        del words[0]
    program = os.path.basename(words[0]) if words else ""
    return Command(program, words[1:], "", tuple(outputs), tuple(inputs), document)


def _word(node: "Node") -> str:
    """Return a word without its quotes and escapes."""
    kind, text = node.type, _bytes(node).decode(errors="replace")
    if kind == "word":
        return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return unescape(text[2:-1])
    if kind == "string":
        printed = next(filter(None, map(_printed_document, node.named_children)), "")
        return printed.rstrip("\n") or re.sub(r'\\(["\\$`])|\\\n', r"\1", text[1:-1])
    if kind in ("command_name", "concatenation"):
        return "".join(map(_word, node.children))
    return text


def _printed_document(node: "Node") -> str:
    """Return the text of `$(cat <<EOF ... EOF)`, in which agents write commit messages."""
    if node.type != "command_substitution" or not re.match(rb"\$\(\s*cat\s*<<", _bytes(node)):
        return ""
    return "".join(_document(part) for child in node.named_children for part in child.children)


def _document(redirect: "Node") -> str:
    for before, body in pairwise(redirect.children):
        if body.type == "heredoc_body":
            # The grammar leaves the first line's indent out of the body.
            text = _bytes(redirect)[before.end_byte - redirect.start_byte :]
            text = text[: body.end_byte - before.end_byte].partition(b"\n")[2]
            return text.decode(errors="replace")
    return ""


def _bytes(node: "Node") -> bytes:
    return node.text or b""


def unescape(text: str) -> str:
    """Return a text without the backslashes of `printf`, `sed` or a script's string."""
    return re.sub(r"""\\([nt\\"'`/&$|])""", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text)
