"""A file's lines, in runs that share a reason."""

from itertools import groupby

from msgspec import Struct

from gitmem.errors import LociError
from gitmem.explain.answer import Answers
from gitmem.explain.results import cut_off_notice
from gitmem.fingerprint import has_words
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import resolve_target
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace


class Run(Struct, frozen=True, kw_only=True):
    start_line: int
    end_line: int
    answer: Item | None
    lines: tuple[str, ...]


class Blame(Struct, frozen=True, kw_only=True):
    path: str
    runs: tuple[Run, ...]


def blame(workspace: Workspace, target: str, *, revision: str | None = None) -> Blame:
    asked = resolve_target(workspace, target, revision)
    seen = asked.view.seen
    if seen.is_binary:
        raise LociError(f"{asked.path} is binary", "`git loci context` takes any file")
    catch_up(workspace, even_without_commits=seen is not asked.view.committed)
    found = Answers(Resolver(workspace, revision), asked)
    by_line = found.by_line()

    first, last = asked.lines or asked.region
    answers: list[Item | None] = []
    for line in range(first, last + 1):
        # Braces and empty lines would only chop runs up.
        goes_on = answers and not has_words(seen.lines[line - 1])
        answers.append(answers[-1] if goes_on else by_line.get(line))
    runs = []
    # The same reason may go on through several symbols.
    for _, group in groupby(answers, key=lambda a: a and (a.memory, a.commit, a.text, a.caveats)):
        answer, *rest = group
        end = first + len(rest)
        lines = tuple(seen.text_lines[first - 1 : end])
        runs.append(Run(start_line=first, end_line=end, answer=answer, lines=lines))
        first = end + 1
    if found.authorship.trail.history.truncated:
        workspace.notices.append(cut_off_notice(workspace))
    return Blame(path=asked.path, runs=tuple(runs))
