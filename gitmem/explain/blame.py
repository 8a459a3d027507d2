"""A file's lines, in runs that share a reason."""

from itertools import pairwise

from msgspec import Struct

from gitmem.errors import LociError
from gitmem.explain.answer import Answers
from gitmem.fingerprint import has_words
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import resolve_target
from gitmem.locate.trail import cut_off_notices
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace


class Run(Struct, frozen=True):
    start_line: int
    end_line: int
    answer: Item | None
    lines: tuple[str, ...]


class Blame(Struct, frozen=True):
    path: str
    runs: tuple[Run, ...]


def blame(workspace: Workspace, target: str, *, revision: str | None = None) -> Blame:
    code = resolve_target(workspace, target, revision)
    seen = code.view.seen
    if seen.is_binary:
        raise LociError(f"{code.path} is binary", "`git loci context` takes any file")
    catch_up(workspace, even_without_commits=seen is not code.view.committed)
    answers = Answers(Resolver(workspace, revision), code)
    by_line = answers.by_line()
    workspace.notices += cut_off_notices(workspace, answers.authorship.trail.history)

    # The same reason may go on through several symbols.
    gists = {line: (a.memory, a.commit, a.text, a.caveats) for line, a in by_line.items()}
    starts = list(code.asked[:1])
    for line in code.asked:
        # Braces and empty lines would only chop runs up.
        if has_words(seen.line(line)) and gists.get(line) != gists.get(starts[-1]):
            starts.append(line)
    runs = (
        Run(first, after - 1, by_line.get(first), tuple(seen.text_lines[first - 1 : after - 1]))
        for first, after in pairwise([*starts, code.asked.stop])
    )
    return Blame(code.path, tuple(runs))
