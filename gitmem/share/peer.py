"""One conversation with a remote about its notes."""

from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.git.refs import delete_refs, read_refs
from gitmem.git.remote import Prompting, Remote, RemoteError
from gitmem.share.outgoing import Outgoing, lines_beyond, outgoing
from gitmem.share.remotes import code_tips
from gitmem.store.merge import is_clean, purges, shared_note, union
from gitmem.store.notes import NOTES_REF
from gitmem.workspace import Workspace

# A few kilobytes of packed objects can stand for more notes than any memory holds.
MOST_INCOMING_BYTES = 2**30


class Peer:
    """A remote, and its notes as we last saw them."""

    def __init__(
        self, workspace: Workspace, address: str, prompting: Prompting, timeout: float
    ) -> None:
        self._workspace, self._address = workspace, address
        self._remote = Remote(workspace.repo, address, prompting, timeout)
        self._advertised: dict[str, str] = {}
        self.name = self._remote.name
        self.notes = NotesTree(workspace.repo, None)
        self.was_stale = False
        """Whether we have fetched history from before a purge."""

    def look(self) -> bool:
        """Ask what it has, and fetch its notes if they are new to us. True if they have moved."""
        repo, tracking = self._workspace.repo, self._remote.tracking_ref
        self._advertised = self._remote.list_refs("refs/heads/*", "refs/tags/*", NOTES_REF)
        tip, held = self._advertised.get(NOTES_REF), read_refs(repo, tracking).get(tracking)
        if tip and tip != held:
            self._remote.fetch(NOTES_REF)
        elif held and not tip:
            delete_refs(repo, [tracking])
        before, self.notes = self.notes, self._workspace.notes.tree(tracking)
        if tip and self.notes.tip is None:
            raise RemoteError(
                f"{NOTES_REF} on {self.name} is not a commit",
                f"remove it with `git push {self.name} :{NOTES_REF}`, and sync again",
            )
        self.was_stale |= self.is_stale()
        return self.notes.tip != before.tip

    def is_stale(self) -> bool:
        """Whether its history reaches back before a purge that either of us knows of."""
        known = shared_note(self._workspace.notes.tree()) | shared_note(self.notes)
        return not is_clean(self.notes, purges(known))

    def news(self) -> dict[str, Note]:
        """The lines that it has and we lack."""
        found, size = {}, 0
        for key, note in lines_beyond(self.notes, self._workspace.notes.tree()):
            found[key] = note
            size += sum(map(len, note))
            if size > MOST_INCOMING_BYTES:
                raise RemoteError(
                    f"{self.name} has more than {MOST_INCOMING_BYTES} bytes of new notes",
                    f"none were taken; look at them in {self._remote.tracking_ref}",
                )
        return found

    def offer(self) -> Outgoing:
        self._workspace.refresh()
        tips = code_tips(self._workspace, self._address, self._advertised)
        return outgoing(self._workspace, self.notes, tips)

    def offer_tombstones(self) -> Outgoing:
        """What a purge needs, and no more. A remote that has no notes is told nothing."""
        notes: dict[str, Note] = {}
        if self.notes.tip:
            key = empty_tree(self._workspace.repo)
            notes = {key: purges(self.offer().notes.get(key, frozenset()))}
        return Outgoing(notes, set(), set(), 0)

    def send(self, offer: Outgoing, *, rewrite: bool) -> str:
        """Push one commit on top of its notes, or in their place. Return why not, or nothing."""
        theirs = self.notes
        changed = union(theirs, offer.notes, whole=self.is_stale())
        if not changed and not rewrite:
            return ""
        parents = [theirs.tip] if theirs.tip and not rewrite else []
        tip = theirs.commit(changed, "Share memories", parents)
        refusal = self._remote.push(tip, NOTES_REF, lease=theirs.tip if rewrite else None)
        if not refusal:
            self._workspace.repo.run("update-ref", self._remote.tracking_ref, tip)
            self.notes = NotesTree(theirs.repo, tip)
        return refusal


def last_seen(workspace: Workspace, address: str) -> NotesTree:
    """A remote's notes as of the last sync."""
    return workspace.notes.tree(Remote(workspace.repo, address, "never", 0).tracking_ref)
