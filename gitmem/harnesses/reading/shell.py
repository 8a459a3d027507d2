"""Finding the commits, errors and files in the shell commands that an agent ran."""

import os
import re
from collections.abc import Iterable, Iterator

from gitmem.harnesses.reading.bash import Command
from gitmem.harnesses.reading.turn import plain
from gitmem.model import CommitCall
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import word_set

_MAX_EXCERPT = 300
_MAX_PATH = 1024
_SEARCHED_END = 20_000
"""Of longer output, this many characters at each end are searched for errors."""

_MESSAGE_FLAG = r"(?s)(?:--message=?|-[aeinqsv]*m)(.*)"
_SUMMARY = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\] ([^\r\n]*)"
_NO_COMMIT = (
    r"(?m)^(?:nothing (?:added )?to commit|no changes added|fatal:|error:|Aborting commit"
    r"|Command running in background)"
)
_FAILURE = lazy_pattern(
    r"(?i:error|exception|fatal|panic|undefined|cannot|denied|not found|failed)|FAIL|\w:\d+:"
)
_NAME = lazy_pattern(r"[\w.~@+/-]+")

_LISTERS = word_set("cd du echo file ls printf pushd pwd stat test tree wc")
"""Programs that neither change a file nor show what it holds."""
_PRINTERS = word_set("cat diff grep head jq less nl rg tail")
_GIT_READERS = word_set("add blame commit diff grep log show status")
_FILE_TOOLS = word_set("cat cp head install less ln mv nl rm rsync tail tee touch truncate")
"""Each operand of these is a path, even one with no slash or dot."""
_FROM_HISTORY = word_set("checkout cherry-pick clean merge pull rebase reset restore stash switch")


def runs_loci(command: Command) -> bool:
    """Return whether a command runs git loci, whose output must not come back as a memory."""
    return not {"loci", "git-loci", "gitmem"}.isdisjoint([command.program, *command.arguments])


def takes_from_history(command: Command) -> bool:
    """Return whether a command has git change files, so that its diff is not the agent's work."""
    match [command.program, *(command.git or command.arguments)]:
        case ["git", "checkout" | "switch", "-b" | "-c", *_]:
            return False
        case ["git", action, *_]:
            return action in _FROM_HISTORY
    return command.program == "gh" and command.arguments[:2] == ["pr", "checkout"]


def edits_in_place(arguments: list[str]) -> bool:
    """Return whether the arguments of `sed` or `perl` have it change its files."""
    return any(re.match(r"-[A-Za-z\d]*i|--in-place", argument) for argument in arguments)


def commit_calls(
    commands: Iterable[Command], output: str, at: float, *, failed: bool = False
) -> list[CommitCall]:
    """Return the commits that a script made. Those that git printed count even if it failed."""
    if not (messages := list(_messages(commands))):
        return []
    calls = []
    for commit, subject in re.findall(_SUMMARY, plain(output, len(output))):
        whole = (message for message in messages if _subject(message) == subject.strip())
        calls.append(CommitCall(at=at, commit=commit, message=next(whole, subject.strip())))
    if calls or failed or re.search(_NO_COMMIT, output):
        return calls
    return [CommitCall(at=at, message=message) for message in messages]


def error_excerpt(output: str) -> str:
    """Return the first few lines of some output that name a failure."""
    if len(output) > 2 * _SEARCHED_END:
        head, tail = output[:_SEARCHED_END], output[-_SEARCHED_END:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    found: list[str] = []
    for line in plain(output, len(output)).splitlines():
        if len(line) <= _MAX_EXCERPT and _FAILURE.search(line) and line.strip() not in found:
            if sum(map(len, found)) + len(line) > _MAX_EXCERPT:
                break
            found.append(line.strip())
    return "\n".join(found)


def paths(command: Command) -> tuple[list[str], list[str]]:
    """Return the paths that a command may have read, and those that it may have written.

    A transcript does not say which files a command used, and `loci.excludePath` must not miss one.
    So whatever looks like a path counts, unless the program is known not to use it so.
    """
    named = [] if command.program in _LISTERS else list(_named(command))
    read, written = [*named, *command.inputs], [*command.outputs]
    if named and not _only_reads(command):
        written += named
    return _placed(command.folder, read), _placed(command.folder, written)


def printed_file(commands: Iterable[Command]) -> str:
    """Return the file that a script prints, if that is all that it does."""
    files = []
    for command in commands:
        if command.program not in ("cat", "cd", "head", "nl", "sed") or command.outputs:
            return ""
        files += _placed(command.folder, [word for word in command.operands if "." in word[1:]])
    return files[0] if len(files) == 1 else ""


def _subject(message: str) -> str:
    return " ".join(line.strip() for line in message.partition("\n\n")[0].split("\n"))


def _messages(commands: Iterable[Command]) -> Iterator[str]:
    """Yield the message of each `git commit`; empty if the command does not spell it out."""
    for command in commands:
        if "git" in (words := command.arguments) and command.program != "echo":
            # Another program runs it, as in `timeout 60 git commit`.
            command = command._replace(program="git", arguments=words[words.index("git") + 1 :])
        if command.git[:1] != ["commit"] or "--dry-run" in words:
            continue
        rest = iter(command.git)
        flags = filter(None, (re.fullmatch(_MESSAGE_FLAG, word) for word in rest))
        paragraphs = [*(flag[1] or next(rest, "") for flag in flags), command.document]
        yield "\n\n".join(filter(None, map(str.strip, paragraphs)))


def _only_reads(command: Command) -> bool:
    if command.git:
        return command.git[0] in _GIT_READERS
    if command.program == "sed":
        return not edits_in_place(command.arguments)
    if command.program == "find":
        return not any(word.startswith(("-exec", "-delete")) for word in command.arguments)
    return command.program in _PRINTERS


def _named(command: Command) -> Iterator[str]:
    if command.git[:1] == ["commit"]:
        return  # Its message may name any file.
    if command.program in _FILE_TOOLS:
        yield from command.operands
        return
    yield from (word for word in command.operands if "/" in word and "\n" not in word)
    # An argument or a here-document may be a script or a patch.
    names = _NAME.findall(" ".join([*command.arguments, command.document]))
    yield from (name for name in names if "/" in name or "." in name.rstrip("."))


def _placed(folder: str, names: list[str]) -> list[str]:
    return [os.path.join(folder, name) for name in names if 0 < len(name) <= _MAX_PATH]
