"""What an agent's shell commands tell: the commits they made and the errors they met."""

import re
from collections.abc import Iterator

from gitmem.model import CommitCall

MAX_MESSAGE = 4_000
MAX_EXCERPT = 300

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


def runs_loci(command: str) -> bool:
    """Whether the output may be our own, which must not come back as a memory."""
    return bool(_RUNS_LOCI.search(command))


def commit_calls(command: str, output: str, at: float, *, failed: bool = False) -> list[CommitCall]:
    """The commits that a command made. Those that git reported count even if the rest failed."""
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
    return [found["body"] for found in _HEREDOC.finditer(command)] if "<<" in command else []


def error_excerpt(output: str) -> str:
    """The first few lines of some output that name a failure."""
    if len(output) > 40_000:
        output = output[:20_000].rpartition("\n")[0] + "\n" + output[-20_000:].partition("\n")[2]
    found: list[str] = []
    for line in _COLOUR.sub("", output).splitlines():
        if len(line) <= MAX_EXCERPT and _FAILURE.search(line) and line.strip() not in found:
            if sum(map(len, found)) + len(line) > MAX_EXCERPT:
                break
            found.append(line.strip())
    return "\n".join(found)


def _subject(message: str) -> str:
    return " ".join(line.strip() for line in message.partition("\n\n")[0].split("\n"))


def _messages(command: str) -> Iterator[str]:
    """The message of each `git commit` in a command; empty where it was not given in line."""
    heredocs: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        heredocs.append(match["body"])
        return f"\0{len(heredocs) - 1}\0{match['rest']}\n"

    script = _HEREDOC.sub(set_aside, command.replace("\0", "").replace("\r\n", "\n"))
    for words in simple_commands(script.replace("\\\n", " ")):
        if words[0] in ("bash", "sh", "zsh") and len(words) > 2 and words[1] in ("-c", "-lc"):
            restored = _MARKER.sub(lambda m: f"<<E_\n{heredocs[int(m[1])]}E_", unquote(words[2]))
            yield from _messages(restored)
        elif "commit" in words and "--dry-run" not in words and _is_commit(words):
            paragraphs = [text for text in _message_arguments(words) if "\0" not in text]
            paragraphs += [heredocs[int(n)] for n in _MARKER.findall(" ".join(words))]
            message = "\n\n".join(paragraph.strip() for paragraph in paragraphs)
            yield message if len(message) <= MAX_MESSAGE else _whole_lines(message)


def _whole_lines(message: str) -> str:
    return message[:MAX_MESSAGE].rpartition("\n")[0]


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
    return _QUOTED.sub(
        lambda m: re.sub(r'\\(["\\$`])', r"\1", m[1] or "") or m[2] or m[3] or "", word
    )
