"""What a remote has of the code, given commits whose history it has."""

import re
from collections.abc import Collection
from functools import cached_property

from gitmem.git.remote import reachable_objects
from gitmem.git.repo import Repo
from gitmem.store.records import Anchor

_LARGEST_FILE = 8 * 2**20


class PublicCode:
    def __init__(self, repo: Repo, tips: Collection[str]) -> None:
        self._repo, self._tips = repo, tips

    def has_object(self, id: str) -> bool:
        return id in self._objects

    def awaits(self, blob: str, anchor: Anchor) -> bool:
        """Whether an anchor names a file or symbol that was uncommitted, and has not arrived."""
        committed = self._repo.objects.info(f"{anchor.commit}:{anchor.path}")
        if committed and committed.id == blob:
            return False
        # That very version may never be committed: most are edited further first.
        is_named = any(self._names(commit, anchor) for commit in self._tips)
        return not (is_named or self.has_object(blob))

    def _names(self, commit: str, anchor: Anchor) -> bool:
        objects, file = self._repo.objects, f"{commit}:{anchor.path}"
        if not anchor.symbol:
            return objects.info(file) is not None
        name = re.escape(anchor.symbol.rpartition(".")[2].encode())
        content = objects.read(file, limit=_LARGEST_FILE) or b""
        return bool(re.search(rb"(?<!\w)%b(?!\w)" % name, content))

    @cached_property
    def _objects(self) -> set[str]:
        return reachable_objects(self._repo, self._tips)
