"""A neighbourhood as a Mermaid flowchart."""

import re
from collections.abc import Iterator, Sequence

from gitmem.topics.neighbourhood import Edge, GraphNode

_SHAPES = {"memory": "({})", "file": "[/{}/]", "room": "{{{{{}}}}}", "author": "([{}])"}
_LONGEST_LABEL = 60
# Anything else might end the label, or be read as HTML, Markdown, an icon or a directive.
_ESCAPED = re.compile(r"[^\w .,/…-]|(?<![^\W_])_|_(?![^\W_])")


def flowchart(nodes: Sequence[GraphNode], edges: Sequence[Edge]) -> Iterator[str]:
    names = {node.id: f"n{number}" for number, node in enumerate(nodes)}
    yield "flowchart LR"
    for node in nodes:
        label = (
            f"{node.id.partition(':')[2][:8]} {node.label}" if node.kind == "memory" else node.label
        )
        yield f"    {names[node.id]}{_SHAPES.get(node.kind, '[{}]').format(_quoted(label))}"
    for edge in edges:
        arrow = {"near": "-.-", "links": "---"}.get(edge.relation, "-->")
        label = _quoted(f"{edge.relation} {edge.date[:10]}")
        yield f"    {names[edge.source]} {arrow}|{label}| {names[edge.target]}"
    if nodes:
        yield "    style n0 stroke-width:3px"


def _quoted(text: str) -> str:
    text = " ".join(text.split()) or "…"
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return '"' + _ESCAPED.sub(lambda found: f"#{ord(found[0])};", text) + '"'
