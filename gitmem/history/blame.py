"""Where each line was written, by `git blame`."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence

from gitmem.git.repo import Repo, failure
from gitmem.history.linemap import map_lines
from gitmem.history.model import LineOrigin, Step
from gitmem.history.revisions import Revisions

# Git sees a move only in a run of some length, and counts only the lines that it was asked about.
_MARGIN = 15
IGNORE_KEY = "blame.ignoreRevsFile"
_COMMIT_ID = rb"(?m)^\s*([0-9a-fA-F]{64}|[0-9a-fA-F]{40})\b"
_RUN = rb"(?m)^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)$"


def ignored_commits(repo: Repo) -> frozenset[str]:
    """Return the commits that blame.ignoreRevsFile lists. A missing file lists none."""
    listed: list[bytes] = []
    for name in repo.fields("config", "-z", "--type=path", "--get-all", IGNORE_KEY):
        listed = listed + re.findall(_COMMIT_ID, _read_list(repo, name)) if name else []
    return frozenset(commit.decode().lower() for commit in listed)


def blame(
    repo: Repo,
    commit: str,
    path: str,
    first: int,
    last: int,
    ignored: frozenset[str],
    meanwhile: Callable[[], object],
) -> list[LineOrigin]:
    """Return the origin of each line, looking through white space, moves and ignored commits."""
    # Git dies on a configured file that is missing, so it gets our reading of the list instead.
    args = (
        *("blame", "--incremental", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"),
        *(["--ignore-revs-file=/dev/stdin"] if ignored else []),
        *(f"-L{max(first - _MARGIN, 1)},{last + _MARGIN}", commit, "--", path),
    )
    ids = [each for each in ignored if len(each) == len(commit)]
    with repo.spawn(*args) as process:
        meanwhile()
        output, errors = process.communicate("\n".join(ids).encode())
    if process.returncode:
        raise failure(args, errors)
    return _origins(output, first, last)


def last_touch(repo: Repo, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
    """Return the commit that last touched each line, even if it only moved or indented it."""
    args = ("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file")
    return _origins(repo.run(*args, f"-L{first},{last}", commit, "--", path), first, last)


def _origins(output: bytes, first: int, last: int) -> list[LineOrigin]:
    from gitmem.git.diffs import unquote_path  # A query whose blame is cached does without it.

    origins = {}
    for source, old_line, new_line, count, name in re.findall(_RUN, output):
        written_in = source.decode(), os.fsdecode(unquote_path(name))
        for offset in range(int(count)):
            origins[int(new_line) + offset] = LineOrigin(*written_in, int(old_line) + offset)
    return [origins[line] for line in range(first, last + 1) if line in origins]


def blame_by_steps(
    revisions: Revisions, steps: Sequence[Step], commit: str, path: str, first: int, last: int
) -> list[LineOrigin]:
    """Blame without git: give each line to the oldest step since which it is unchanged."""
    if not steps:
        return []
    content = revisions.content(f"{commit}:{path}")
    origins = {}
    lines = range(first, min(last, content.count(b"\n") + 1) + 1)
    alive = set(lines)
    for step in steps:
        mapping = map_lines(revisions.content(step.blob), content)
        alive &= mapping.keys()
        origins.update({line: LineOrigin(step.commit, step.path, mapping[line]) for line in alive})
    return [origins[line] for line in lines if line in origins]


def _read_list(repo: Repo, name: str) -> bytes:
    try:
        content = ((repo.root or repo.directory) / name).read_bytes()
    except OSError:
        # A bare repository or a sparse checkout has it only in the tree.
        content = repo.objects.read(f"HEAD:{name}") or b""
    return content.removeprefix(BOM_UTF8)
