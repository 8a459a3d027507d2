"""Choosing the definitions that a pack points to."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from gitmem.agent.topic import code_names, topic_of
from gitmem.codemap.map import CodeMap, Definition
from gitmem.explain.target import is_directory, resolve_target
from gitmem.model import Memory
from gitmem.workspace import Workspace

_MOST = 8
_MOST_NAMES = 10
_MOST_NAMESAKES = 2
_MATCHES = 50


def outlines(
    workspace: Workspace, task: str, at: Sequence[str], memories: Sequence[Memory]
) -> list[Definition]:
    """What the targets and the task name, then the names that fit the task's words."""
    names = code_names(task)[:_MOST_NAMES]
    files = {path for memory in memories for path in memory.files_touched}
    if not (at or names or memories):
        return []
    with closing(CodeMap(workspace)) as code:
        found = [definition for target in at for definition in _at(workspace, code, target)]
        found += [d for name in names for d in code.named(name)[:_MOST_NAMESAKES]]
        if memories:
            topic = topic_of(task)
            found += [
                definition
                for definition in code.find(task, _MATCHES)
                # In a file that no memory leads to, one word of a name may be chance.
                if topic.count_in(definition.name) >= (1 if definition.path in files else 2)
            ][: _MOST // 2]
    return list(dict.fromkeys(found))[:_MOST]


def _at(workspace: Workspace, code: CodeMap, text: str) -> Iterator[Definition]:
    if not is_directory(workspace, text):
        target = resolve_target(workspace, text)
        first, last = target.region
        outline = code.outline(target.path)
        yield from (d for d in outline if d.start_line <= last and first <= d.end_line)
