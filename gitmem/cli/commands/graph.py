"""`graph`: what memories connect."""

import re
from collections.abc import Iterator

import click

from gitmem.cli.options import Reporting, as_of_option, limit_option, words_argument
from gitmem.cli.output import counted, join, style, wants_json, width
from gitmem.cli.render import day, shorten, wrap
from gitmem.cli.run import as_of_time, run
from gitmem.errors import UsageError
from gitmem.model import SHORT_ID
from gitmem.topics.graph import Edge, TopicGraph, graph
from gitmem.topics.nodes import Node

_TITLES = {
    "memory": "Memories",
    "symbol": "Symbols",
    "entity": "Entities",
    "file": "Files",
    "room": "Rooms",
    "author": "Authors",
}

_MERMAID_SHAPES = {"memory": "({})", "file": "[/{}/]", "room": "{{{{{}}}}}", "author": "([{}])"}
_LONGEST_LABEL = 60
# Anything else might end the label, or be read as HTML, Markdown, an icon or a directive.
_MERMAID_ESCAPED = re.compile(r"[^\w .,/…-]|(?<![^\W_])_|_(?![^\W_])")


@click.command("graph", cls=Reporting)
@words_argument("thing", required=True)
@limit_option(type=click.IntRange(1, 1000), default=5, help="Nodes of each kind [5].")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@as_of_option
def graph_command(thing: str, limit: int, mermaid: bool, as_of: str | None) -> None:
    """Show what is connected to a name, file, room, author or memory id.

    Spelling does not matter: getUser, get_user and "get user" are one thing. To say which kind
    you mean, write name:, file:, room:, author: or memory: before it.
    """
    if mermaid and wants_json():
        raise UsageError("--mermaid and --json exclude each other")
    run(
        lambda workspace: graph(workspace, thing, limit=limit, as_of=as_of_time(workspace, as_of)),
        flowchart if mermaid else _lines,
    )


def _lines(result: TopicGraph) -> Iterator[str]:
    centre = result.centre
    if centre is None:
        yield "No memory has it. `git loci search` also finds by meaning."
        return
    if centre.kind == "memory":
        yield style(f"id {centre.key[:SHORT_ID]}", fg="cyan")
        yield from wrap(centre.label, most=3)
    else:
        kind = centre.entity_kind or centre.kind
        about = f"{kind} · {counted(result.memories, 'memory')}"
        yield join(style(centre.label, bold=True), style(about, dim=True), between="  ")
    if result.spellings:
        yield style(f"Also written {', '.join(result.spellings)}", dim=True)

    nodes = {node.id: node for node in result.nodes}
    sections: dict[str, list[str]] = {title: [] for title in (*_TITLES.values(), "Relations")}
    for edge in result.edges:
        source, target = nodes[edge.source], nodes[edge.target]
        is_fact = edge.relation != "near" and "memory" not in (source.kind, target.kind)
        if is_fact or centre not in (source, target):
            sections["Relations"].append(_relation(edge, source, target))
        else:
            other = target if source == centre else source
            sections[_TITLES[other.kind]].append(_neighbour(edge, other, centre))
    for title, lines in sections.items():
        if lines:
            yield from ("", style(title, bold=True), *lines)


def _neighbour(edge: Edge, node: Node, centre: Node) -> str:
    date = style(day(edge.date), dim=True)
    if node.kind == "memory":
        is_successor = edge.relation == "supersedes" and edge.target == centre.id
        relation = f"{'superseded by' if is_successor else edge.relation:<8}"
        (text,) = wrap(
            node.label.strip() or "…", "", most=1, room=max(width() - 26 - len(relation), 20)
        )
        id = style(node.key[:SHORT_ID], fg="cyan")
        return join(" ", date, style(relation, fg="magenta"), id, "", text, between=" ")
    kind = style(f" · {node.entity_kind}", dim=True) if node.entity_kind else ""
    if edge.relation == "near":
        shared = style(f" ({counted(edge.memories, 'memory')})", dim=True)
        return join("  ", date, " ", node.label, kind, shared)
    return join("  ", style(f"{edge.relation:<8}", fg="magenta"), " ", node.label, kind)


def _relation(edge: Edge, source: Node, target: Node) -> str:
    one, other = (
        style(node.key[:SHORT_ID], fg="cyan") if node.kind == "memory" else node.label
        for node in (source, target)
    )
    relation = style(edge.relation, fg="magenta")
    return join(" ", style(day(edge.date), dim=True), one, relation, other, between=" ")


def flowchart(result: TopicGraph) -> Iterator[str]:
    """Yield the lines of a Mermaid flowchart, with the centre in bold."""
    names = {node.id: f"n{number}" for number, node in enumerate(result.nodes)}
    yield "flowchart LR"
    for node in result.nodes:
        short = f"{node.key[:SHORT_ID]} " if node.kind == "memory" else ""
        kind = f" ({node.entity_kind})" if node.entity_kind else ""
        shape = _MERMAID_SHAPES.get(node.kind, "[{}]")
        yield f"    {names[node.id]}{shape.format(_mermaid_label(short + node.label + kind))}"
    for edge in result.edges:
        arrow = {"near": "-.-", "links": "---"}.get(edge.relation, "-->")
        label = _mermaid_label(f"{edge.relation} {edge.date[:10]}")
        yield f"    {names[edge.source]} {arrow}|{label}| {names[edge.target]}"
    if result.nodes:
        yield "    style n0 stroke-width:3px"


def _mermaid_label(text: str) -> str:
    text = shorten(text, _LONGEST_LABEL) or "…"
    return '"' + _MERMAID_ESCAPED.sub(lambda found: f"#{ord(found[0])};", text) + '"'
