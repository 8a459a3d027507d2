"""`sync`: sharing memories through a remote."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, get_args

import click

from gitmem.cli.options import Reporting
from gitmem.cli.output import counted, join, style
from gitmem.cli.render import wrap
from gitmem.cli.run import perform, run
from gitmem.errors import UsageError
from gitmem.git.remote import Prompting
from gitmem.model import BY_HAND, SHORT_COMMIT, SHORT_ID, How
from gitmem.share.sync import SyncReport, Transfer, sync, sync_from_now_on
from gitmem.store.outbox import Cause
from gitmem.text.words import slug

if TYPE_CHECKING:
    from gitmem.privacy.wording import Voice
    from gitmem.share.preview import CommitPreview, Words

_NOW_AUTOMATIC = "From now on, a push shares memories and a pull fetches them."

_VOICES: dict["Voice", str] = {
    "person": "written or approved by a person",
    "published": "written for the notes by a model or an agent",
    "commit": "from commit messages",
    "quoted": "quoted from conversations, in public words or approved",
}
_BARS: dict[Cause, str] = {
    "confidential": "of the memories, which were called confidential",
    "excluded": "of the memories, for excluded files or sessions",
    "encrypted": "of the memories, for encrypted files",
}
_NEXT_STEPS = (
    "`git loci inbox` shows the held sentences, to approve or rewrite.",
    "`git loci edit ID --private` keeps a memory home, and `git loci edit ID TEXT` rewords it.",
)

# How a dry run labels a field, or a field of one kind of record. Others go by their own name.
_LABELS: dict[str | tuple[str, str], str] = {
    "exchange_core": "summary",
    "specific_context": "details",
    ("anchor", "text"): "on code",
    **dict.fromkeys(["text", "approach", "asks"], "warning"),
    **dict.fromkeys(["files_touched", "path"], "files"),
    "symbol": "symbols",
    **dict.fromkeys(["room_key", "room_label"], "rooms"),
    **dict.fromkeys(["author", "branch", "harness", "session", "type", "distiller"], "by"),
    **dict.fromkeys(["room_type", "how"], "by"),
}
_LISTS = ("files", "symbols", "rooms", "tags", "facts", "entities")
# Our own vocabulary, which says nothing of the user.
_USUAL = ("exchange", "heuristic", BY_HAND, "concept", "file", "workflow", *get_args(How))
_EVENTS = {"revise": "reworded", "pin": "pinned", "link": "linked", "approve": "approved"}
_PREVIEW_INDENT = 13


@click.command("sync", cls=Reporting)
@click.argument("remote", required=False)
@click.option("--pull-only", is_flag=True, help="Take the remote's memories, and send nothing.")
@click.option("--push-only", is_flag=True, help="Send yours, and take nothing.")
@click.option("--dry-run", is_flag=True, help="Show every word that would leave, and send none.")
@click.option("--auto", is_flag=True, help="Sync now, and from now on after each push and pull.")
def sync_command(
    remote: str | None, pull_only: bool, push_only: bool, dry_run: bool, auto: bool
) -> None:
    """Share memories through a remote: loci.remote, or else origin.

    Only cleared text about code that the remote has is sent, and never a conversation.
    """
    if auto and (pull_only or push_only or dry_run):
        raise UsageError("--auto excludes --pull-only, --push-only and --dry-run")
    if auto:
        begin = partial(sync_from_now_on, remote=remote, prompting=prompting())
        run(begin, lambda report: [*_sync_lines(report, dry_run=False), _NOW_AUTOMATIC])
    else:
        once = partial(sync, remote=remote, pull=not push_only, push=not pull_only, dry_run=dry_run)
        run(partial(once, prompting=prompting()), partial(_sync_lines, dry_run=dry_run))


def prompting() -> Prompting:
    return "terminal" if sys.stdin and sys.stdin.isatty() else "askpass"


def _sync_lines(report: SyncReport, dry_run: bool) -> Iterator[str]:
    received, sent = _amount(report.received), _amount(report.sent)
    if dry_run:
        yield f"{report.remote}: would receive {received} and send {sent}."
        yield from _overview(report)
    else:
        yield f"{report.remote}: received {received}, sent {sent}."
        if report.withheld:
            count = counted(report.withheld, "memory")
            yield f"Kept home, until the remote has the code: {count}."
        if report.held.sentences:
            yield f"Held for `git loci inbox`: {counted(report.held.sentences, 'sentence')}."
    for deletion in report.deletions:
        id = deletion.id[:SHORT_ID]
        undo = "" if deletion.purged or dry_run else f" (`git loci restore {id}` brings it back)"
        who = f"by {deletion.author}" if deletion.author else "elsewhere"
        yield f"{'Purged' if deletion.purged else 'Forgotten'} {who}: {id}{undo}"
    if report.outgoing:
        from gitmem.share.preview import preview

        yield from ("", style("All that would leave", bold=True), "")
        for group in perform(lambda workspace: preview(workspace, report.outgoing)):
            yield from _preview_lines(group)


def _overview(report: SyncReport) -> Iterator[str]:
    """Yield one screen: whose words would leave, and what is held and why."""
    from gitmem.share.preview import voices

    def table(title: str, rows: list[tuple[int, str]]) -> Iterator[str]:
        if shown := [f"  {count:>6,}  {label}" for count, label in rows if count]:
            yield from ("", style(title, bold=True), *shown)

    counts, held = voices(report.outgoing), report.held
    yield from table("Texts that would leave", [(counts[v], label) for v, label in _VOICES.items()])
    words = f", for words such as {', '.join(held.words)}" if held.words else ""
    yield from table(
        "Held in this clone",
        [
            (held.sentences, f"of the sentences{words}"),
            (report.withheld, "of the memories, until the remote has their code"),
            *((held.memories.get(cause, 0), label) for cause, label in _BARS.items()),
        ],
    )
    steps = [step for step, due in zip(_NEXT_STEPS, (held.sentences, counts), strict=True) if due]
    yield from ("", *steps) if steps else ()


def _preview_lines(group: "CommitPreview") -> Iterator[str]:
    if commit := group.commit:
        yield join(style(commit.id[:SHORT_COMMIT], fg="yellow"), commit.subject, between=" ")
    else:
        yield style("On no commit", fg="yellow")
    for id, words in group.memories.items():
        yield from _memory_preview(id, words)
        yield ""


def _memory_preview(id: str, words: list["Words"]) -> Iterator[str]:
    """Yield each sentence and name of a memory, once. Names share a line."""
    rows: dict[str, list[str]] = {}
    for kind, field, text in words:
        label = _LABELS.get((kind, field)) or _LABELS.get(field) or field or kind
        rows.setdefault(label, []).append(text)
    is_new = rows.pop("memory", None)
    events = [label for label, texts in rows.items() if texts == [""] and label != "anchor"]
    events = [_EVENTS.get(label, label) for label in events]
    byline = dict.fromkeys(text for text in rows.pop("by", ()) if text not in _USUAL)
    title = f"id {id[:SHORT_ID]}" if id else "lines that this version cannot read"
    remarks = [*([] if is_new or not id else ["shared before"]), *events, *byline]
    yield join("  ", style(title, fg="cyan"), *(style(f" · {text}", dim=True) for text in remarks))
    for label, texts in _without_repeats(rows).items():
        for text in [", ".join(texts)] if label in _LISTS else texts:
            for position, line in enumerate(wrap(text, " " * _PREVIEW_INDENT)):
                margin = f"    {'' if position else label:<{_PREVIEW_INDENT - 5}} "
                yield join(style(margin, dim=True), line.lstrip())


def _without_repeats(rows: dict[str, list[str]]) -> dict[str, list[str]]:
    """Drop the sentences that came before, and the keys of rooms whose labels spell them out."""
    from gitmem.text.sentences import split

    shown, fresh = "", {}
    for label, texts in rows.items():
        if label in _LISTS:
            keys = {slug(text) for text in texts if label == "rooms" and slug(text) != text}
            fresh[label] = [text for text in dict.fromkeys(texts) if text not in keys]
            continue
        for text in texts:
            if new := " ".join(part for part in map(str.strip, split(text)) if part not in shown):
                fresh.setdefault(label, []).append(new)
                shown += f"\n{text}"
    return fresh


def _amount(transfer: Transfer) -> str:
    records = counted(transfer.records, "record")
    if transfer.memories:
        return f"{counted(transfer.memories, 'memory')} ({records})"
    return records if transfer.records else "nothing"
