"""What agents have been told: by session, so that nothing repeats, and in all, for `status`."""

import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from gitmem.git.repo import Repo
from gitmem.harnesses.reading.values import decode_lines
from gitmem.hooks.queue import state_folder
from gitmem.model import DAY, iso_time

KEPT_DAYS = 30
_KEPT_SECONDS = KEPT_DAYS * DAY


class SessionState:
    """What one session has been told.

    Each item is an empty file, so that hooks can run at the same time without a lock.
    """

    def __init__(self, repo: Repo, session: str, subagent: str = "") -> None:
        self._folder = state_folder(repo) / "told" / _file_name(f"{session}\0{subagent}")

    def has(self, item: str) -> bool:
        return (self._folder / _file_name(item)).exists()

    def claim(self, item: str) -> bool:
        """Mark an item as told. Return True only to the first caller, who is then to tell it."""
        if not self._folder.exists():
            self._remove_old_sessions()
            self._folder.mkdir(parents=True, exist_ok=True)
        try:
            (self._folder / _file_name(item)).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def spend(self, allowance: str, size: int) -> bool:
        """Use up one unit of an allowance. Return False if all `size` of them are gone."""
        return any(self.claim(f"{allowance} {number}") for number in range(size))

    def reset(self) -> None:
        _remove(self._folder)

    def _remove_old_sessions(self) -> None:
        for folder in self._folder.parent.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    _remove(folder)


class Message(msgspec.Struct, frozen=True, kw_only=True):
    """A log entry for one message to an agent. It has no text, so `forget` need not erase it."""

    at: str
    harness: str
    session: str
    occasion: str
    """One of briefing, prompt, read, edit, command, error, guard and ask."""
    memories: tuple[str, ...]
    tokens: int


def log_message(repo: Repo, message: Message) -> None:
    """Append a message to today's log. Appending is atomic, and old logs can go whole."""
    folder = state_folder(repo) / "messages"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{message.at[:10]}.jsonl").open("ab") as log:
        log.write(msgspec.json.encode(message) + b"\n")
    for path in folder.iterdir():
        if not _is_recent(path):
            path.unlink(missing_ok=True)


def recent_messages(repo: Repo) -> list[Message]:
    """Return the messages of the last `KEPT_DAYS` days, oldest first."""
    logs = filter(_is_recent, sorted((state_folder(repo) / "messages").glob("*.jsonl")))
    return [message for log in logs for message in decode_lines(Message, log.read_bytes())]


def _is_recent(log: Path) -> bool:
    return log.stem > iso_time(time.time() - _KEPT_SECONDS)[:10]


def _file_name(text: str) -> str:
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"  # Importing hashlib takes 5 ms.


def _remove(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
