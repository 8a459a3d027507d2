"""A notes tree as a map from object ids to sets of lines."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitmem.git.repo import Repo

Note = frozenset[bytes]

MAX_NOTE_BYTES = 32 * 2**20
_KEY = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SCRATCH_BRANCH = "refs/loci/scratch"


class NotesTree:
    """One commit of a notes ref, or no notes at all. Reads any fan-out, and writes one level."""

    def __init__(self, repo: Repo, tip: str | None) -> None:
        self.repo = repo
        self.tip = tip
        self.oversized: set[str] = set()
        """Keys whose notes were too large to read."""
        id_bytes = 32 if repo.object_format == "sha256" else 20
        self._entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % id_bytes, re.DOTALL)
        self._trees: dict[str, dict[bytes, tuple[bytes, bytes]]] = {}

    def read(self, key: str) -> Note:
        lines: set[bytes] = set()
        for blob in self._files(key).values():
            content = self.repo.objects.read(blob, limit=MAX_NOTE_BYTES)
            if content is None:
                self.oversized.add(key)
            else:
                lines.update(map(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").split(b"\n")))
        return frozenset(lines - {b""})

    def keys(self) -> list[str]:
        return self.changed_keys(NotesTree(self.repo, None))

    def changed_keys(self, other: "NotesTree") -> list[str]:
        """The keys whose notes may differ between the two. Equal subtrees cost nothing."""
        if self.tip == other.tip:
            return []
        trees = (tip or empty_tree(self.repo) for tip in (self.tip, other.tip))
        listed = self.repo.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", *trees)
        names = listed.decode(errors="replace").replace("/", "").split("\0")
        return sorted({name for name in names if _KEY.fullmatch(name)})

    def commit(self, notes: Mapping[str, Note], message: str, parents: Sequence[str]) -> str:
        """Write a commit of this tree with some notes replaced, in one pack. No ref moves."""
        script = b"".join(self._import_script(notes, message, parents))
        return self.repo.run("fast-import", "--quiet", "--done", stdin=script).decode().strip()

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
        """The blob at each path that spells the key."""
        files = {}
        folder, rest = "", key.encode()
        entries = self._entries(f"{self.tip}^{{tree}}") if self.tip else {}
        while entries:
            if (file := entries.get(rest)) and file[0].startswith(b"100"):
                files[folder + rest.decode()] = file[1].hex()
            mode, subtree = entries.get(rest[:2], (b"", b""))
            entries = self._entries(subtree.hex()) if mode == b"40000" else {}
            folder, rest = f"{folder}{rest[:2].decode()}/", rest[2:]
        return files

    def _entries(self, tree: str) -> dict[bytes, tuple[bytes, bytes]]:
        if tree not in self._trees:
            found = self._entry.findall(self.repo.objects.read(tree) or b"")
            self._trees[tree] = {name: (mode, oid) for mode, name, oid in found}
        return self._trees[tree]


def empty_tree(repo: Repo) -> str:
    """The id of the one object that every repository has."""
    if repo.object_format == "sha256":
        return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
    return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def _data(lines: Iterable[bytes]) -> bytes:
    content = b"".join(line + b"\n" for line in lines)
    return b"data %d\n%s" % (len(content), content)
