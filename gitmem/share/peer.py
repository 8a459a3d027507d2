"""A remote: which code it has, and fetching and pushing its notes."""

from gitmem import limits
from gitmem.git.notes import Note, NotesTree
from gitmem.git.refs import delete_refs, read_refs
from gitmem.git.remote import Prompting, Remote, RemoteError, present_commits
from gitmem.privacy.branches import code_remote, default_remote
from gitmem.privacy.publish import publish
from gitmem.share.outgoing import Destination, Outgoing, lines_beyond, outgoing
from gitmem.store.merge import is_clean, purges, shared_note, union
from gitmem.store.notes import NOTES_REF
from gitmem.workspace import Workspace

_OURS = "refs/loci/*"
"""Our own refs, which `git push --mirror` puts on a remote."""


class Peer:
    """A remote, and its notes as we last saw them."""

    def __init__(
        self, workspace: Workspace, address: str, prompting: Prompting, timeout: float, named: bool
    ) -> None:
        """Only a remote that the user `named` gets the records that came from another."""
        self._workspace, self._address, self._is_named = workspace, address, named
        self.remote = Remote(workspace.repo, address, prompting, timeout)
        self._advertised: dict[str, str] = {}
        self.name = self.remote.name
        self.notes = NotesTree(workspace.repo, None)
        self.fetched_purged_text = False
        """Whether we fetched history from before a purge, which must be deleted again."""

    def fetch(self) -> bool:
        """List the remote's refs and fetch its notes. Return whether they have changed."""
        repo, tracking = self._workspace.repo, self.remote.tracking_ref
        self._advertised = self.remote.list_refs(
            "HEAD", "refs/heads/*", "refs/tags/*", NOTES_REF, _OURS
        )
        tip, held = self._advertised.get(NOTES_REF), read_refs(repo, tracking).get(tracking)
        if tip and tip != held:
            self.remote.fetch(NOTES_REF)
        elif held and not tip:
            delete_refs(repo, [tracking])
        before, self.notes = self.notes, self._workspace.notes.tree(tracking)
        if tip and self.notes.tip is None:
            raise RemoteError(
                f"{NOTES_REF} on {self.name} is not a commit",
                f"remove it with `git push {self.name} :{NOTES_REF}`, and sync again",
            )
        self.fetched_purged_text |= self.has_purged_text()
        return self.notes.tip != before.tip

    def has_purged_text(self) -> bool:
        """Return whether the history of its notes predates a purge that either side knows of."""
        known = shared_note(self._workspace.notes.tree()) | shared_note(self.notes)
        return not is_clean(self.notes, purges(known))

    def incoming(self) -> dict[str, Note]:
        """Return the lines that the remote has and we lack."""
        found, size = {}, 0
        for key, note in lines_beyond(self.notes, self._workspace.notes.tree()):
            found[key] = note
            size += sum(map(len, note))
            if size > limits.INCOMING_BYTES:
                raise RemoteError(
                    f"{self.name} has more than {limits.INCOMING_BYTES} bytes of new notes",
                    f"none were taken; look at them in {self.remote.tracking_ref}",
                )
        return found

    def offer(self) -> Outgoing:
        """Return what we may send to the remote."""
        self._workspace.refresh()
        destination = _destination(self._workspace, self._address, self.notes, self._code_tips())
        if self._is_named:
            destination = destination._replace(others=())
        head = self._advertised.get("HEAD", "")
        publish(self._workspace, destination.tips, head=head, strict=True)
        return outgoing(self._workspace, destination)

    def offer_tombstones(self) -> Outgoing:
        """Return only the tombstones of purges, and nothing for a remote that has no notes."""
        new = purges(shared_note(self._workspace.notes.tree()) - shared_note(self.notes))
        return Outgoing({self._workspace.repo.empty_tree: new} if self.notes.tip else {})

    def send(self, offer: Outgoing, *, rewrite: bool) -> str:
        """Push a commit on top of the remote's notes, or with `rewrite` in place of them.

        Return the remote's message if it refuses, and else "".
        """
        theirs = self.notes
        changed = union(theirs, offer.notes, whole=self.has_purged_text())
        if not changed and not rewrite:
            return ""
        parents = [theirs.tip] if theirs.tip and not rewrite else []
        tip = theirs.commit(changed, "Share memories", parents, sign=True)
        refusal = self.remote.push(tip, NOTES_REF, lease=theirs.tip if rewrite else None)
        if not refusal:
            self._workspace.repo.run("update-ref", self.remote.tracking_ref, tip)
            self.notes = NotesTree(theirs.repo, tip)
        return refusal

    def _code_tips(self) -> set[str]:
        """Return commits whose history the remote has, going by the refs that it listed."""
        workspace, is_code = self._workspace, ("refs/heads/", "refs/tags/")
        code = {ref: id for ref, id in self._advertised.items() if ref.startswith(is_code)}
        tips = present_commits(workspace.repo, code.values())
        # A branch that has moved on without us may have been rewritten, and lost what we saw.
        tracked = (f"refs/heads/{branch}" for branch in _tracked(workspace, self._address))
        moved = [ref for ref in tracked if ref in code and code[ref] not in tips]
        has_news = self._workspace.notes.tree().changed_keys(self.notes)
        if moved and has_news:
            self.remote.fetch_objects(moved)
            tips = present_commits(workspace.repo, code.values())
        return tips

    def drop_mirrored_refs(self) -> str:
        """Delete our own refs on the remote, which may lead to purged text. Return any refusal."""
        mirrored = [ref for ref in self._advertised if ref.startswith(_OURS[:-1])]
        return "".join(self.remote.push("", ref) for ref in mirrored)


def as_last_seen(workspace: Workspace) -> Destination | None:
    """Publish what is cleared, and return what was last seen of the default remote, if any."""
    address = default_remote(workspace)
    if address is None:
        return None
    workspace.refresh()
    publish(workspace)
    notes = workspace.notes.tree(Remote(workspace.repo, address, "never", 0).tracking_ref)
    return _destination(workspace, address, notes, set(_tracked(workspace, address).values()))


def _destination(
    workspace: Workspace, address: str, notes: NotesTree, tips: set[str]
) -> Destination:
    """Describe a remote. A `loci.remote` for notes alone counts as having the pushed code."""
    code = code_remote(workspace, besides=address)
    if not tips and code and address == workspace.settings.text("loci.remote"):
        tips = set(_tracked(workspace, code).values())
    others = [tree for tree in workspace.notes.on_remotes() if tree.tip != notes.tip]
    return Destination(notes, tips, others)


def _tracked(workspace: Workspace, name: str) -> dict[str, str]:
    prefix = f"refs/remotes/{name}/"
    refs = read_refs(workspace.repo, prefix)
    return {ref.removeprefix(prefix): id for ref, id in refs.items() if ref.startswith(prefix)}
