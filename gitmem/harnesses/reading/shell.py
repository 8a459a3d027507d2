"""Finding the commits, errors and written files in the shell commands that an agent ran."""

import os
import re
from collections.abc import Iterator

from gitmem.harnesses.reading.turn import MAX_COMMIT_MESSAGE
from gitmem.model import CommitCall

MAX_EXCERPT = 300
MAX_PATH = 1024
_SEARCHED_END = 20_000
"""Of longer output, this many characters at each end are searched for errors."""

_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"'])+"""
_GIT = rf"\bgit(?:\s+(?:-[Cc]\s+{_WORD}|--[\w-]+(?:={_WORD})?))*"
_RUNS_LOCI = re.compile(rf"(?:{_GIT}\s+|\bgit-)loci\b|-m\s+gitmem\b")
_COMMIT = re.compile(rf"{_GIT}\s+commit(?![\w-])")
_HEREDOC = re.compile(
    r"""<<-?[ \t]*\\?(?P<quote>['"]?)(?P<tag>\w+)(?P=quote)(?P<rest>[^\n]*)\n"""
    r"(?P<body>.*?)^[ \t]*(?P=tag)\b",
    re.DOTALL | re.MULTILINE,
)
# A heredoc is swapped for a marker first, since its text follows no quoting rules.
_MARKER = re.compile(r"\0(\d+)\0")
_TOKEN = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*'|\\.|[^\s"';&|()\\])++|[;&|()\n]""", re.S)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'([^']*)'|\\(.)""", re.DOTALL)
_MESSAGE_FLAG = re.compile(r"(?:--message=?|-[aeinqsv]*m)(.*)", re.DOTALL)
_SUMMARY = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,64})\] ([^\r\n]*)", re.MULTILINE)
_NO_COMMIT = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added|fatal:|error:|Aborting commit"
    r"|Command running in background)",
    re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILURE = re.compile(
    r"(?i:error|exception|fatal|panic|undefined|cannot|denied|not found|failed)|FAIL|\w:\d+:"
)
_READERS = frozenset(
    {"cat", "diff", "du", "echo", "file", "grep", "head", "jq", "less", "ls", "nl", "printf"}
    | {"pwd", "rg", "stat", "tail", "test", "tree", "wc"}
)
_GIT_READERS = frozenset({"add", "blame", "commit", "diff", "grep", "log", "show", "status"})
# Each argument of these is a path, even one with no slash or dot.
_FILE_TOOLS = frozenset({"cp", "install", "ln", "mv", "rm", "rsync", "tee", "touch", "truncate"})
_FROM_HISTORY = re.compile(
    rf"{_GIT}\s+(?:(?:checkout|switch)(?!\s+-[bc]\s)|pull|merge|rebase|stash|reset|restore"
    r"|cherry-pick|clean)(?![\w-])|\bgh\s+pr\s+checkout"
)
_REDIRECT = re.compile(r"""(?:[^"'>]|"[^"]*"|'[^']*')*>+(.*)""", re.DOTALL)
_NAME = re.compile(r"[\w.~@+/-]+")


def runs_loci(command: str) -> bool:
    """Return whether a command runs git loci, whose output must not come back as a memory."""
    return bool(_RUNS_LOCI.search(command))


def commit_calls(command: str, output: str, at: float, *, failed: bool = False) -> list[CommitCall]:
    """Return the commits that a command made. Those that git printed count even if it failed."""
    if "commit" not in command or not _COMMIT.search(command):
        return []
    if not (messages := list(_messages(command))):
        return []
    calls = []
    for commit, subject in _SUMMARY.findall(_COLOUR.sub("", output)):
        whole = (message for message in messages if _subject(message) == subject.strip())
        calls.append(CommitCall(at=at, commit=commit, message=next(whole, subject.strip())))
    if calls or failed or _NO_COMMIT.search(output):
        return calls
    return [CommitCall(at=at, message=message) for message in messages]


def heredocs(command: str) -> list[str]:
    """Return the text of each here-document in a command."""
    return [found["body"] for found in _HEREDOC.finditer(command)] if "<<" in command else []


def error_excerpt(output: str) -> str:
    """Return the first few lines of some output that name a failure."""
    if len(output) > 2 * _SEARCHED_END:
        head, tail = output[:_SEARCHED_END], output[-_SEARCHED_END:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    found: list[str] = []
    for line in _COLOUR.sub("", output).splitlines():
        if len(line) <= MAX_EXCERPT and _FAILURE.search(line) and line.strip() not in found:
            if sum(map(len, found)) + len(line) > MAX_EXCERPT:
                break
            found.append(line.strip())
    return "\n".join(found)


def _subject(message: str) -> str:
    return " ".join(line.strip() for line in message.partition("\n\n")[0].split("\n"))


def commands_with_input(command: str) -> Iterator[tuple[list[str], str]]:
    """Yield the quoted words of each command in a script, and the text of its here-documents."""
    heredocs: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        heredocs.append(match["body"])
        return f"\0{len(heredocs) - 1}\0{match['rest']}\n"

    script = _HEREDOC.sub(set_aside, command.replace("\0", "").replace("\r\n", "\n"))
    for words in simple_commands(script.replace("\\\n", " ")):
        if words[0] in ("bash", "sh", "zsh") and len(words) > 2 and words[1] in ("-c", "-lc"):
            restored = _MARKER.sub(lambda m: f"<<E_\n{heredocs[int(m[1])]}E_", unquote(words[2]))
            yield from commands_with_input(restored)
        else:
            yield words, "\n".join(heredocs[int(n)] for n in _MARKER.findall(" ".join(words)))


def _messages(command: str) -> Iterator[str]:
    """Yield the message of each `git commit` in a command; empty if the command has none."""
    for words, document in commands_with_input(command):
        if "commit" in words and "--dry-run" not in words and _is_commit(words):
            paragraphs = [text for text in _message_arguments(words) if "\0" not in text]
            paragraphs += [document] if document else []
            message = "\n\n".join(paragraph.strip() for paragraph in paragraphs)
            yield message if len(message) <= MAX_COMMIT_MESSAGE else _whole_lines(message)


def _whole_lines(message: str) -> str:
    return message[:MAX_COMMIT_MESSAGE].rpartition("\n")[0]


def simple_commands(script: str) -> Iterator[list[str]]:
    """Yield the words of each command in a script, with their quotes."""
    words: list[str] = []
    for token in [*_TOKEN.findall(script), ";"]:
        if token not in ";&|()\n":
            words.append(token)
        elif words:
            yield words
            words = []


def _is_commit(words: list[str]) -> bool:
    lead = words[: words.index("commit") + 1]
    return words[0] not in ("echo", "#") and any(
        word.rpartition("/")[2] == "git" and _COMMIT.fullmatch(" ".join(["git", *lead[i + 1 :]]))
        for i, word in enumerate(lead)
    )


def _message_arguments(words: list[str]) -> Iterator[str]:
    arguments = iter(words[words.index("commit") + 1 :])
    for word in arguments:
        if flag := _MESSAGE_FLAG.fullmatch(word):
            yield unquote(flag[1] or next(arguments, ""))


def unquote(word: str) -> str:
    """Return a shell word without its quotes and escapes."""
    return _QUOTED.sub(
        lambda m: re.sub(r'\\(["\\$`])', r"\1", m[1] or "") or m[2] or m[3] or "", word
    )


def written_paths(command: str) -> list[str]:
    """Return the paths that a command may have written: absolute, or relative to its folder.

    A transcript does not say which files a command changed, and `loci.excludePath` must not miss
    one. So whatever looks like a path counts, unless the program is known only to read.
    """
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
        names = [unquote(target.partition("<")[0]) for _, target in _redirections(words)]
        if not _only_reads(program, words[1:]):
            names += _named(program, words[1:])
            if program != "tee" and any("<<" in word for word in words):
                # The here-document is a script or a patch, and not a file's content.
                names += (name for document in documents for name in _path_like(document))
        paths += (os.path.join(folder, name) for name in names if name)
    return [path for path in dict.fromkeys(paths) if len(path) <= MAX_PATH]


def read_paths(command: str) -> list[str]:
    """Return the paths whose content a command may have printed."""
    folder, paths = "", []
    for words, _ in commands_with_input(command):
        program = os.path.basename(words[0])
        if program in ("cd", "pushd") and len(words) > 1:
            folder = os.path.join(folder, unquote(words[-1]))
        elif program not in ("ls", "echo", "printf", "stat", "test", "tree", "du", "wc"):
            paths += (os.path.join(folder, name) for name in _named(program, words[1:]))
    return [path for path in paths if len(path) <= MAX_PATH]


def output_files(words: list[str]) -> Iterator[str]:
    """Yield the files that a command's standard output is sent to."""
    targets = (target for word, target in _redirections(words) if not word.startswith("2>"))
    return filter(None, (unquote(target.partition("\0")[0]) for target in targets))


def _redirections(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each word that redirects an output, with its target as it is written."""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if redirect := _REDIRECT.fullmatch(word):
            yield word, redirect[1] or following


def without_redirections(words: list[str]) -> list[str]:
    """Return a command's program and arguments, without variables that are set before it."""
    kept: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        is_redirection = re.match(r"\d?[<>]|\0", word) or re.fullmatch(r"\d?[<>]+", previous)
        if not is_redirection and (kept or not re.match(r"\w+=|(?:sudo|env|do|then)$", word)):
            kept.append(word)
    return kept


def edits_in_place(arguments: list[str]) -> bool:
    """Return whether the arguments of `sed` or `perl` have it change its files."""
    return any(re.match(r"-[A-Za-z\d]*i|--in-place", argument) for argument in arguments)


def takes_from_history(command: str) -> bool:
    """Return whether a command has git change files, so that its diff is not the agent's work."""
    return bool(_FROM_HISTORY.search(command))


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program == "git":
        return bool(arguments) and arguments[0] in _GIT_READERS
    if program == "sed":
        return not edits_in_place(arguments)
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
