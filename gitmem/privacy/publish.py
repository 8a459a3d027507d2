"""Keeping the notes ref safe to push: it holds the cleared copies of our records, and no others.

The journal has every record that this clone wrote. Call `publish` after writing one, and before
anything leaves. It does little unless the journal, the policy or a branch has changed.
"""

from collections.abc import Collection, Iterable, Mapping

from gitmem.locks import file_lock
from gitmem.privacy.branches import Branches
from gitmem.privacy.policy import Policy
from gitmem.store.notes import KEPT_REF, NOTES_REF
from gitmem.store.outbox import Basis
from gitmem.store.records import KeyedRecord
from gitmem.workspace import Workspace

RULES = 2
"""The version of the rule. Raise it to have every record that was not sent cleared again."""


def offer(workspace: Workspace, records: Iterable[KeyedRecord]) -> None:
    """Store records in the journal, to be shared when they are cleared, unless they are private."""
    journal, records = workspace.journal, list(records)
    with journal.transaction():
        for id in {record.id for _, record in records}:
            # A conversation from a checkpoint may be someone else's.
            if not (journal.is_private(id) or journal.is_anothers(id)):
                journal.outbox.allow(id)
        journal.add_records(records)


def wait_for_new_branch(workspace: Workspace, id: str, head: str) -> None:
    """Hold a note that is written on a branch which is not cleared and has no commit yet.

    Its commit is then a public one, but it is likely to be about the work to come.
    """
    from gitmem.privacy.code import PublicCode

    branch, branches = workspace.repo.branch(), Branches(workspace)
    is_new = branch and branch not in branches.names
    if is_new and PublicCode(workspace.repo, branches.tips).has(head):
        workspace.journal.outbox.allow(id)
        workspace.journal.outbox.await_branch(id, branch)


def is_safe_to_push(workspace: Workspace, pushed: Mapping[str, str]) -> bool:
    """Clear the notes now. Return False if that took back part of what some refs would send."""
    with workspace.writing(repeatable=True):
        publish(workspace)
    tips = [tip for ref, tip in pushed.items() if ref in (NOTES_REF, KEPT_REF)]
    return all(workspace.notes.tree().descends_from(workspace.notes.tree(tip)) for tip in tips)


def publish(
    workspace: Workspace, pushed: Collection[str] = (), *, head: str = "", strict: bool = False
) -> None:
    """Copy what has become cleared into the notes, and take back what no longer is.

    `pushed` are commits that a remote has just said it has, and `head` is its default branch. While
    the team's policy cannot be followed, nothing is cleared. That is an error if `strict`.
    """
    if workspace.is_read_only:
        return
    journal = workspace.journal
    policy, branches = Policy(workspace, head), Branches(workspace, pushed)

    def basis() -> Basis:
        # A ref that was deleted is written anew.
        rule = f"{RULES} {policy.stamp} {bool(workspace.notes.tree().tip)}"
        return Basis(journal.version()[1], rule, branches.stamp)

    if journal.outbox.basis() == basis() and not strict:
        return
    if problem := policy.problem:
        if strict:
            raise problem
        workspace.notices.append(problem.with_hint())
    with file_lock(workspace.state_dir / "publish.lock"):
        if (before := journal.outbox.basis()) == basis():
            return
        from gitmem.privacy import reconcile, upgrade

        if before is None:
            upgrade.adopt_older_notes(workspace)
        now = basis()
        reconcile.reconcile(workspace, policy, branches, before, now)
        with journal.transaction():
            refs = "" if problem else now.refs  # Unsettled, so that each call gives the notice.
            journal.outbox.set_basis(basis()._replace(revision=now.revision, refs=refs))
    workspace.refresh_or_rebuild()
