"""The branches whose commits are cleared, and the remote that is shared with."""

from collections.abc import Collection

from gitmem.git.objects import blob_id
from gitmem.workspace import Workspace

# The newest branches are enough to tell which words are public.
_MAX_VOCABULARY_TIPS = 8


class Branches:
    """A branch is cleared if it has an upstream or a remote has it; all are, with no remote."""

    def __init__(self, workspace: Workspace, pushed: Collection[str] = ()) -> None:
        """`pushed` are further commits that a remote has just said it has."""
        repo, remotes = workspace.repo, workspace.settings.remotes
        fields = "--format=%(refname) %(objectname) %(upstream:remotename)"
        kinds = ("refs/heads", "refs/remotes", *([] if remotes else ["refs/tags"]))
        rows = repo.lines("for-each-ref", "--sort=-committerdate", fields, *kinds)
        refs = {ref: (tip, remote) for ref, tip, remote in (row.split(" ", 2) for row in rows)}

        def under(prefix: str) -> dict[str, str]:
            return {r[len(prefix) :]: tip for r, (tip, _) in refs.items() if r.startswith(prefix)}

        self.local = under("refs/heads/")
        """The tip of each branch of this clone."""
        self.names = {name for remote in remotes for name in under(f"refs/remotes/{remote}/")}
        """The branches that are cleared."""
        self.names.update(
            name
            for name in self.local
            if not remotes or refs[f"refs/heads/{name}"][1] not in ("", ".")
        )
        self.tips = {tip for name, tip in self.local.items() if name in self.names}
        """The commits whose history is cleared."""
        self.tips.update(under("refs/remotes/" if remotes else "refs/tags/").values(), pushed)
        if not remotes and (head := repo.find_commit("HEAD")):
            self.tips.add(head)
        self.sent = {*under("refs/remotes/").values(), *pushed} if remotes else self.tips
        """Those of them that a remote has."""
        there = under(f"refs/remotes/{code_remote(workspace)}/") if remotes else self.local
        main = [there[name] for name in ("HEAD", "main", "master") if name in there]
        self.pushed = list(dict.fromkeys([*main, *there.values()]))[:_MAX_VOCABULARY_TIPS]
        """The commits whose files and messages make a word public."""
        given = repr((sorted(self.tips), sorted(self.names), self.pushed, remotes))
        self.stamp = blob_id(given.encode(errors="replace"), repo.object_format)


def default_remote(workspace: Workspace) -> str | None:
    """Return `loci.remote` if it is set, or else the remote that has the code."""
    return workspace.settings.text("loci.remote") or code_remote(workspace)


def code_remote(workspace: Workspace, besides: str = "") -> str | None:
    names = [name for name in workspace.settings.remotes if name != besides]
    return "origin" if "origin" in names else names[0] if len(names) == 1 else None
