"""A notes tree as a map from object ids to sets of lines."""

import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitmem import limits
from gitmem.git.repo import Repo

Note = frozenset[bytes]

MAX_NOTE_BYTES = limits.NOTE_BYTES
_HEX = re.compile(rb"[0-9a-f]+")
_FOLDER_MODES = (b"40000", b"040000")
_SCRATCH_BRANCH = "refs/loci/scratch"


class NotesTree:
    """One commit of a notes ref, or no notes at all. Reads any fan-out, and writes one level."""

    def __init__(self, repo: Repo, tip: str | None) -> None:
        self.repo = repo
        self.tip = tip
        self.oversized: set[str] = set()
        """Keys whose notes were too large to read."""
        self._key_length = len(repo.empty_tree)
        self._entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (self._key_length // 2), re.DOTALL)
        self._trees: dict[str, dict[bytes, tuple[bytes, bytes]]] = {}

    def read(self, key: str) -> Note:
        lines: set[bytes] = set()
        for blob in self._files(key).values():
            content = self.repo.objects.read(blob, limit=MAX_NOTE_BYTES)
            if content is None:
                self.oversized.add(key)
            else:
                lines.update(map(bytes.strip, content.removeprefix(BOM_UTF8).split(b"\n")))
        return frozenset(lines - {b""})

    def keys(self) -> list[str]:
        return self.changed_keys(NotesTree(self.repo, None))

    def changed_keys(self, other: "NotesTree") -> list[str]:
        """Return the keys whose notes may differ in two trees, skipping equal subtrees."""
        if self.tip == other.tip:
            return []
        keys: set[bytes] = set()
        pending = [(b"", self._top(), other._top())]
        seen = set()
        while pending:
            prefix, ours, theirs = pending.pop()
            # Real notes never repeat a folder. A few that do could spell billions of keys.
            if (ours, theirs) in seen:
                continue
            seen.add((ours, theirs))
            differing = self._entries(ours).items() ^ other._entries(theirs).items()
            for name in filter(_HEX.fullmatch, {name for name, _ in differing}):
                if len(prefix + name) == self._key_length:
                    keys.add(prefix + name)
                elif len(name) == 2:
                    folders = self._folder(ours, name), other._folder(theirs, name)
                    pending.append((prefix + name, *folders))
        return sorted(map(bytes.decode, keys))

    def roots(self) -> list["NotesTree"]:
        """Return the trees of the first commits of the notes' history."""
        tips = self.repo.lines("rev-list", "--max-parents=0", self.tip, "--") if self.tip else []
        return [NotesTree(self.repo, tip) for tip in tips]

    def descends_from(self, other: "NotesTree") -> bool:
        if other.tip in (None, self.tip):
            return True
        asked = ("merge-base", "--is-ancestor", str(other.tip), str(self.tip))
        return self.tip is not None and self.repo.attempt(*asked).returncode == 0

    def commit(
        self, notes: Mapping[str, Note], message: str, parents: Sequence[str], *, sign: bool = False
    ) -> str:
        """Write a commit of this tree with some notes replaced, in one pack. No ref moves.

        The setting `loci.commitMessage` replaces the message. Signing may ask for a passphrase or
        a touch, so it is done only with `sign`, and then only under `commit.gpgSign`.
        """
        message = self.repo.answer("config", "loci.commitMessage") or message
        script = b"".join(self._import_script(notes, message, parents))
        tip = self.repo.run("fast-import", "--quiet", "--done", stdin=script).decode().strip()
        if not (sign and self.repo.answer("config", "--type=bool", "commit.gpgSign") == "true"):
            return tip
        options = (f"{tip}^{{tree}}", "-S", *(f"-p{parent}" for parent in parents))
        return self.repo.lines("commit-tree", *options, stdin=[message])[0]

    def _import_script(
        self, notes: Mapping[str, Note], message: str, parents: Sequence[str]
    ) -> Iterator[bytes]:
        yield f"commit {_SCRATCH_BRANCH}\nmark :1\n".encode()
        yield b"committer " + self._committer() + b"\n" + _data([message.encode()])
        for position, parent in enumerate(parents):
            yield f"{'merge' if position else 'from'} {parent}\n".encode()
        if self.tip is None:
            yield b"deleteall\n"
        elif list(parents[:1]) != [self.tip]:
            (tree,) = self.repo.lines("rev-parse", f"{self.tip}^{{tree}}")
            yield f'M 040000 {tree} ""\n'.encode()
        for key, note in notes.items():
            # Two paths for one key crash `git notes merge`.
            for path in self._files(key):
                yield f"D {path}\n".encode()
            if note:
                yield f"M 100644 inline {key[:2]}/{key[2:]}\n".encode() + _data(sorted(note))
        # Resetting the branch to nothing keeps fast-import from writing a ref.
        yield f"\nget-mark :1\nreset {_SCRATCH_BRANCH}\n\ndone\n".encode()

    def _committer(self) -> bytes:
        known = self.repo.attempt("var", "GIT_COMMITTER_IDENT").stdout.strip()
        return known or b"git loci <> %d +0000" % time.time()

    def _files(self, key: str) -> dict[str, str]:
        """Return the blob at each path that holds this key's note, at any fan-out."""
        files = {}
        folder, rest = "", key.encode()
        tree = self._top()
        while tree:
            if (file := self._entries(tree).get(rest)) and file[0].startswith(b"100"):
                files[folder + rest.decode()] = file[1].hex()
            tree = self._folder(tree, rest[:2])
            folder, rest = f"{folder}{rest[:2].decode()}/", rest[2:]
        return files

    def _top(self) -> str:
        return f"{self.tip}^{{tree}}" if self.tip else ""

    def _folder(self, tree: str, name: bytes) -> str:
        mode, folder = self._entries(tree).get(name, (b"", b""))
        return folder.hex() if mode in _FOLDER_MODES else ""

    def _entries(self, tree: str) -> dict[bytes, tuple[bytes, bytes]]:
        if tree not in self._trees:
            found = self._entry.findall(self.repo.objects.read(tree) or b"") if tree else []
            self._trees[tree] = {name: (mode, oid) for mode, name, oid in found}
        return self._trees[tree]


def _data(lines: Iterable[bytes]) -> bytes:
    content = b"".join(line + b"\n" for line in lines)
    return b"data %d\n%s" % (len(content), content)
