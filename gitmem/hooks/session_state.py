"""What each agent session has been told, so that it hears nothing twice."""

import shutil
import time
from contextlib import suppress
from hashlib import sha256

from gitmem.git.repo import Repo
from gitmem.hooks.queue import state_folder

_KEPT_SECONDS = 30 * 24 * 3600


class Told:
    """A folder for each session, with an empty file for each thing: hooks run side by side."""

    def __init__(self, repo: Repo, *listener: str) -> None:
        name = sha256("\0".join(listener).encode(errors="replace")).hexdigest()[:16]
        self._folder = state_folder(repo) / "told" / name

    def claim(self, thing: str) -> bool:
        """True only for the first caller, who is then to tell it."""
        if not self._folder.exists():
            self._forget_old_sessions()
            self._folder.mkdir(parents=True, exist_ok=True)
        try:
            (self._folder / thing).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _forget_old_sessions(self) -> None:
        for folder in self._folder.parent.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder)
