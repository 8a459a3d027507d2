"""How the answers of `context`, `search` and `index` look, for commands and their shortcuts."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gitmem.cli.output import counted, join, style
from gitmem.cli.render import freshness_remark, heading, memory_lines, paragraphs

if TYPE_CHECKING:
    from gitmem.explain.context import Context, Reason
    from gitmem.ingest.pipeline import IndexReport
    from gitmem.search.search import SearchResult


def context_lines(result: "Context", full: bool = False) -> Iterator[str]:
    reasons = [memory_lines(reason, *_remarks(reason), full=full) for reason in result.memories]
    top = [heading(result.path, result.symbol)]
    if not reasons or result.widened:
        remark = "No reason is recorded. Nearby:" if reasons else "No reason is recorded."
        top += ["", join("  ", style(remark, fg="yellow"))]
    return paragraphs([top, *reasons])


def _remarks(reason: "Reason") -> Iterator[str]:
    if reason.match == "line":
        yield style("wrote this" if reason.type == "exchange" else "about this", fg="green")
    elif reason.match in ("directory", "semantic") and reason.files_touched:
        yield style(f"in {reason.files_touched[0].rpartition('/')[2]}", dim=True)
    yield freshness_remark(reason.freshness)


def search_lines(result: "SearchResult") -> Iterable[str]:
    if not result.memories:
        return ["No memories found."]
    return paragraphs(memory_lines(memory, indent="") for memory in result.memories)


def index_lines(report: "IndexReport") -> Iterator[str]:
    if report.exchanges:
        yield f"Read {_amount(report)}, and made {counted(report.memories, 'memory', 'memories')}."
    if report.links:
        yield f"Made {counted(report.links, 'link')} to {counted(report.commits, 'commit')}."
    if report.skipped_lines:
        yield f"Skipped {counted(report.skipped_lines, 'broken or unknown transcript line')}."
    if not (report.exchanges or report.links):
        yield "Nothing new."


def dry_index_lines(report: "IndexReport") -> Iterator[str]:
    yield f"Would read {_amount(report)}."


def _amount(report: "IndexReport") -> str:
    return f"{counted(report.exchanges, 'exchange')} in {counted(report.sessions, 'session')}"
