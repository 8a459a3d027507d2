"""Finding where the code of many anchors has moved to, with one reading of HEAD."""

from collections import Counter
from collections.abc import Iterable

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hashes
from gitmem.locate.target import version_at
from gitmem.model import grouped
from gitmem.workspace import Workspace

_MAX_HOLDERS = 3  # A line that more files have, such as an import, points to none of them.


class Moves:
    def __init__(self, workspace: Workspace, paths: Iterable[str]) -> None:
        self._workspace = workspace
        files = (version_at(workspace, "HEAD", path) for path in paths)
        texts = (file for file in files if file and not file.is_binary)
        self._holders = grouped((line, file.path) for file in texts for line in file.hashes)

    def of(self, placed: BlobAnchor) -> tuple[str, str, str]:
        """Return an anchor's path and symbol, and the file at HEAD that has most of that code."""
        blob, anchor = placed
        lines = self._workspace.repo.objects.lines(blob)
        # Loose lines of a file that is gone, such as its imports, go where most of it went.
        if anchor.symbol or self._workspace.repo.objects.info(f"HEAD:{anchor.path}"):
            lines = lines[anchor.start_line - 1 : anchor.end_line]
        code = {h for h in line_hashes(lines) if len(self._holders[h]) <= _MAX_HOLDERS}
        counts = Counter(path for line in code for path in self._holders[line])
        for path, votes in counts.most_common():
            if votes <= counts[anchor.path] or votes < max(len(code) / 3, min(len(code) / 2, 2)):
                break
            before = version_at(self._workspace, anchor.commit, path)
            if not before or 2 * len(code & before.hashes) < votes:  # Or it had its own copy.
                return anchor.path, anchor.symbol, path
        return anchor.path, anchor.symbol, anchor.path
