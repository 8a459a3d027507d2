"""The file of questions that `eval` reads: one JSON object a line."""

import codecs
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from gitmem.errors import LociError
from gitmem.model import Memory

_EXAMPLE = '{"query": "why are tokens cached?", "files": ["auth.py"]}'
_MOST_REPORTED = 5

_Id = Annotated[str, Meta(pattern=r"\A\s*\S{4,}\s*\Z")]
_Text = Annotated[str, Meta(pattern=r"\S")]


class Question(Struct, frozen=True, kw_only=True):
    """A memory is right if it fits any list. With only empty lists, no answer is right."""

    query: _Text
    memories: list[_Id] | None = None
    sessions: list[_Id] | None = None
    commits: list[_Id] | None = None
    files: list[_Text] | None = None

    def __post_init__(self) -> None:
        if all(given is None for given in (self.memories, self.sessions, self.commits, self.files)):
            raise ValueError("it needs a list of `memories`, `sessions`, `commits` or `files`")

    @property
    def answerable(self) -> bool:
        return bool(self.memories or self.sessions or self.commits or self.files)

    def is_answered_by(self, memory: Memory) -> bool:
        return (
            _abbreviates(self.memories, memory.id)
            or _abbreviates(self.sessions, memory.session)
            or any(_abbreviates(self.commits, commit) for commit in memory.commits)
            or any(
                Path(path.strip()).as_posix() in memory.files_touched for path in self.files or ()
            )
        )


def read_questions(file: Path) -> list[Question]:
    questions, faults = [], []
    for number, line in enumerate(_content(file).splitlines(), 1):
        try:
            if line.strip():
                questions.append(msgspec.json.decode(line, type=Question))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            faults.append(f"line {number}: {error}")
    if len(faults) > _MOST_REPORTED:
        faults[_MOST_REPORTED:] = [f"and {len(faults) - _MOST_REPORTED} more"]
    if faults or not questions:
        cause = "; ".join(faults) or "it has no questions"
        raise LociError(f"{file}: {cause}", f"write one object a line, such as {_EXAMPLE}")
    return questions


def _content(file: Path) -> bytes:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise LociError(f"cannot read {file}: {error.strerror}") from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _abbreviates(prefixes: list[str] | None, id: str) -> bool:
    return any(id.lower().startswith(prefix.strip().lower()) for prefix in prefixes or ())
