"""Exchanging notes with a remote: fetch, merge by our own rule, push."""

import random
import time
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from gitmem.config import Settings
from gitmem.errors import LociError, UsageError
from gitmem.explain import unfetched
from gitmem.git.notes import Note
from gitmem.git.remote import Prompting, RemoteError, reachable
from gitmem.hooks.git import GitHooks
from gitmem.ingest import erasure
from gitmem.ingest.catch_up import catch_up
from gitmem.locks import file_lock
from gitmem.privacy.branches import default_remote
from gitmem.privacy.held import Held, what_is_held
from gitmem.privacy.publish import publish
from gitmem.privacy.tracking import follow_remotes
from gitmem.share.outgoing import Outgoing, outgoing, unsent_memories
from gitmem.share.peer import Peer, as_last_seen
from gitmem.store.merge import purges, shared_note, tombstones
from gitmem.store.notes import NOTES_REF
from gitmem.store.records import OVERSIZED, Forget, MemoryRecord, Unreadable, decode, readable
from gitmem.tell.pins import announce_pins
from gitmem.workspace import Workspace

_TIMEOUT_SECONDS = 60
# A rejected push is a lost race if the remote's notes have moved since, and else a refusal.
_MAX_RACES = 12
_MAX_REFUSALS = 2


class Transfer(Struct, frozen=True, kw_only=True):
    memories: int = 0
    records: int = 0
    """The number of records of every kind: memories, anchors, events and tombstones."""


class Deletion(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A memory of ours that someone else forgot."""

    id: str
    purged: bool
    author: str = ""
    """Who did it."""


class NoteLine(Struct, frozen=True, kw_only=True):
    key: str
    text: str


class SyncReport(Struct, frozen=True, kw_only=True):
    remote: str
    received: Transfer
    sent: Transfer
    withheld: int
    """Memories about code that the remote does not have."""
    deletions: tuple[Deletion, ...]
    outgoing: tuple[NoteLine, ...]
    """In a dry run, every line that would leave."""
    held: Held


class Sharing(Struct, frozen=True, kw_only=True):
    unshared: int
    """Memories about pushed code that the remote lacked at the last sync."""
    held: int
    """Sentences that wait in the inbox."""
    automatic: bool
    """Whether `loci.autoSync` is on."""


def sync(
    workspace: Workspace,
    remote: str | None = None,
    *,
    pull: bool = True,
    push: bool = True,
    dry_run: bool = False,
    only_tombstones: bool = False,
    prompting: Prompting = "never",
    timeout: float = _TIMEOUT_SECONDS,
) -> SyncReport:
    """Fetch and merge a remote's notes, then push those of ours that it may have.

    `timeout` is how many seconds the remote may stay silent, unless `loci.syncTimeout` is set.
    """
    if not (pull or push):
        raise UsageError("--pull-only and --push-only exclude each other")
    address = default_remote(workspace) if remote is None else remote
    if address is None:
        raise LociError(
            "there is no remote to sync with", "name one, or run `git config loci.remote NAME`"
        )
    timeout = workspace.settings.number("loci.syncTimeout", timeout)
    peer = Peer(workspace, address, prompting, timeout, named=remote is not None)
    if push:
        peer.remote.keep_to_one_url()
        catch_up(workspace, even_without_commits=True)
    with file_lock(workspace.state_dir / "sync.lock"), workspace.writing(repeatable=True):
        run = _SyncRun(workspace, peer, pull=pull, dry_run=dry_run)
        try:
            follow_remotes(workspace)
            peer.fetch()
            publish(workspace)
            run.receive()
            offer = run.send(only_tombstones) if push else Outgoing({})
        finally:
            if peer.fetched_purged_text:
                erasure.expunge(workspace)
    if pull and not dry_run:
        unfetched.note_fetch(workspace)
        if prompting != "never":  # Otherwise nobody is there to read it.
            announce_pins(workspace)
    return run.report(offer)


def unpushed(workspace: Workspace) -> Transfer | None:
    """Return what a sync would send, without asking the remote. None if there is no remote."""
    remote = as_last_seen(workspace)
    return _transfer(outgoing(workspace, remote).notes.values()) if remote else None


def sharing_state(workspace: Workspace) -> Sharing | None:
    """Return how this clone shares, by what was last seen of the remote. None if it has none."""
    remote = as_last_seen(workspace)
    if remote is None:
        return None
    return Sharing(
        unshared=len(unsent_memories(workspace, remote)),
        held=what_is_held(workspace).sentences,
        automatic=workspace.settings.flag("loci.autoSync"),
    )


def sync_from_now_on(workspace: Workspace, remote: str | None, prompting: Prompting) -> SyncReport:
    """Sync and, if that works, turn on `loci.autoSync` and install the hooks that it needs."""
    repo = workspace.repo
    if not (repo.root and workspace.settings.flag("loci.enabled")):
        raise LociError("--auto needs a working tree that is set up", "run `git loci init` first")
    report = sync(workspace, remote, prompting=prompting)
    if remote and remote != default_remote(workspace):
        repo.run("config", "--local", "--", "loci.remote", remote)
        workspace.notices.append(f"loci.remote is now {report.remote}")
    repo.run("config", "--local", "loci.autoSync", "true")
    workspace.notices += GitHooks(repo, Settings(repo)).install().notices
    return report


def is_purge_unconfirmed(workspace: Workspace) -> bool:
    """Return whether a purge has yet to be seen in the history of the remote's notes.

    A purge deletes our copy of the remote's notes, so their state is unknown until the next sync.
    """
    remote = as_last_seen(workspace) if purges(shared_note(workspace.notes.tree())) else None
    return bool(remote and not remote.notes.tip)


class _SyncRun:
    def __init__(self, workspace: Workspace, peer: Peer, *, pull: bool, dry_run: bool) -> None:
        self._workspace, self._peer = workspace, peer
        self._pull, self._dry_run = pull, dry_run
        self._received: list[Note] = []
        self._deletions: list[Deletion] = []
        self._notices = workspace.notices

    def receive(self) -> None:
        workspace, theirs = self._workspace, self._peer.notes
        if self._pull and theirs.tip:
            new = self._peer.incoming()
            self._received += new.values()
            self._deletions += self._deletions_in(new.get(workspace.repo.empty_tree, frozenset()))
            self._notices += unreadable_notices(_unreadable(new, theirs.oversized))
            if not self._dry_run:
                workspace.notes.merge(theirs)
        if not self._dry_run:
            erasure.carry_out(workspace)

    def send(self, only_tombstones: bool) -> Outgoing:
        """Push, and if someone else pushed first, merge and push again. Return what was sent."""
        peer = self._peer
        races = refusals = 0
        may_rewrite = True
        while True:
            offer = peer.offer_tombstones() if only_tombstones else peer.offer()
            if self._dry_run:
                if peer.has_purged_text():
                    self._notices.append(f"a purge would replace the notes' history on {peer.name}")
                return offer
            before, rewrite = peer.notes, may_rewrite and peer.has_purged_text()
            refusal = peer.send(offer, rewrite=rewrite)
            if not refusal:
                if peer.notes is not before:
                    self._follow_push()
                if purges(shared_note(peer.notes)) and (refusal := peer.drop_mirrored_refs()):
                    self._notices.append(f"{peer.name} keeps our refs/loci/*: {refusal}")
                return offer
            time.sleep(random.uniform(0, 0.05 * (1 + races)))
            if peer.fetch():
                races += 1
                self.receive()
            else:
                refusals += 1
            if rewrite and refusals == _MAX_REFUSALS:
                may_rewrite, refusals = False, 0
                self._notices.append(
                    f"{peer.name} still has purged text in the history of its notes,"
                    f" since it refused to rewrite them: {refusal}"
                )
            if races == _MAX_RACES or refusals == _MAX_REFUSALS:
                raise RemoteError(
                    f"{peer.name} refused {NOTES_REF}: {refusal}",
                    "nothing is lost. If it has a rule for commits, set loci.commitMessage or"
                    " commit.gpgSign; or set loci.remote to a remote that takes it",
                )

    def report(self, offer: Outgoing) -> SyncReport:
        notices = self._notices
        if offer.redacted:
            notices.append(
                f"{' '.join(sorted(offer.redacted))}: secrets are cut from the copy that leaves;"
                " `git loci forget --purge` removes the memory here too"
            )
        if offer.relayed:
            notices.append(
                f"memories from another remote, not passed on: {offer.relayed:,};"
                f" `git loci sync {self._peer.name}` sends them"
            )
        if offer.blocked:
            notices.append(f"unreadable lines kept home, as they may hold secrets: {offer.blocked}")
        shown = (
            NoteLine(key=key, text=line.decode(errors="replace"))
            for key in sorted(offer.notes)
            for line in sorted(offer.notes[key])
        )
        return SyncReport(
            remote=self._peer.name,
            received=_transfer(self._received),
            sent=_transfer(offer.notes.values()),
            withheld=len(offer.withheld | _awaiting_push(self._workspace)),
            deletions=tuple(self._deletions),
            outgoing=tuple(shown) if self._dry_run else (),
            held=what_is_held(self._workspace),
        )

    def _follow_push(self) -> None:
        """Merge what we pushed into our notes, so that a plain `git push` still fast-forwards."""
        notes, theirs = self._workspace.notes, self._peer.notes
        # A fetch refspec that covers notes makes git move our ref along with the push.
        notes.heal()
        if self._pull or not any(self._peer.incoming().values()):
            notes.merge(theirs)

    def _deletions_in(self, shared: Note) -> list[Deletion]:
        """Return our memories that the incoming tombstones will remove."""
        forgotten, purged = tombstones(shared), tombstones(purges(shared))
        if forgotten:
            self._workspace.refresh()
        authors = {r.id: r.author for r in readable(sorted(shared)) if isinstance(r, Forget)}
        return [
            Deletion(id=id, purged=id in purged, author=authors.get(id, ""))
            for id, generation in sorted(forgotten.items())
            if self._workspace.cache.get(id)
            and all(r.generation <= generation for _, r in self._workspace.cache.records(id))
        ]


def _awaiting_push(workspace: Workspace) -> set[str]:
    """Return the memories that are not in the notes, only since their code is not pushed."""
    holds, repo = workspace.journal.outbox.holds(), workspace.repo
    unpushed = [hold for hold in holds if hold.cause in ("unpushed", "uncommitted")]
    # A commit that was reset or rebased away will never be pushed.
    tips = ["HEAD", *repo.lines("rev-parse", "--branches")]
    alive = reachable(repo, {hold.subject for hold in unpushed}, tips)
    coming = {hold.id for hold in unpushed if hold.subject in alive}
    return {id for id in coming if not workspace.cache.records(id, local=False)}


def _transfer(notes: Collection[Note]) -> Transfer:
    records = (decode(line) for note in notes for line in note if b"memory" in line)
    ids = {record.id for record in records if isinstance(record, MemoryRecord)}
    return Transfer(memories=len(ids), records=sum(map(len, notes)))


def _unreadable(notes: Mapping[str, Note], oversized: set[str]) -> list[tuple[str, Unreadable]]:
    decoded = ((key, decode(line)) for key, note in notes.items() for line in note)
    problems = sorted((key, found) for key, found in decoded if isinstance(found, Unreadable))
    return problems + [(key, OVERSIZED) for key in sorted(oversized)]


def unreadable_notices(problems: list[tuple[str, Unreadable]]) -> Iterator[str]:
    """Yield what to tell of the lines that cannot be used, each given with its note's key."""
    if bad := [f"{p.reason} (note of {key[:12]})" for key, p in problems if not p.newer]:
        yield f"bad records skipped: {len(bad):,}; the first: {bad[0]}"
    if newer := len(problems) - len(bad):
        yield f"records from a newer git loci are kept, but not shown: {newer:,}; upgrade git-loci"
