"""Which remote to share with, and which code it has."""

from collections.abc import Mapping

from gitmem.git.refs import read_refs
from gitmem.git.remote import present_commits
from gitmem.workspace import Workspace


def default_remote(workspace: Workspace) -> str | None:
    """`loci.remote` if it is set, whether or not it works. Otherwise the code's remote."""
    return workspace.settings.text("loci.remote") or _code_remote(workspace)


def code_tips(workspace: Workspace, address: str, advertised: Mapping[str, str]) -> set[str]:
    """Commits here whose history the remote has, judging by the refs that it just listed."""
    code = {
        ref: id for ref, id in advertised.items() if ref.startswith(("refs/heads/", "refs/tags/"))
    }
    tips = present_commits(workspace.repo, code.values())
    # A branch that has moved on without us had what we last saw of it. One that is gone has none.
    tips.update(
        id
        for branch, id in _tracked(workspace, address).items()
        if (now := code.get(f"refs/heads/{branch}")) and now not in tips
    )
    return tips or _code_elsewhere(workspace, address)


def last_seen_tips(workspace: Workspace, address: str) -> set[str]:
    """As `code_tips`, without asking."""
    return set(_tracked(workspace, address).values()) or _code_elsewhere(workspace, address)


def _code_elsewhere(workspace: Workspace, address: str) -> set[str]:
    """A `loci.remote` with none of our code is for notes alone, about the code at its remote."""
    other = _code_remote(workspace, besides=address)
    if other and address == workspace.settings.text("loci.remote"):
        return set(_tracked(workspace, other).values())
    return set()


def _code_remote(workspace: Workspace, besides: str = "") -> str | None:
    names = [name for name in workspace.repo.lines("remote") if name != besides]
    return "origin" if "origin" in names else names[0] if len(names) == 1 else None


def _tracked(workspace: Workspace, name: str) -> dict[str, str]:
    prefix = f"refs/remotes/{name}/"
    refs = read_refs(workspace.repo, prefix)
    return {ref.removeprefix(prefix): id for ref, id in refs.items() if ref.startswith(prefix)}
