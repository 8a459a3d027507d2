"""The warnings and decisions from before a request, which its answer may end or supersede."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.cache.filters import Filters
from gitmem.model import Dropped, Memory, iso_time
from gitmem.reader.models.choice import AUTO
from gitmem.reader.session import LABEL, Turn
from gitmem.text.words import share, terms
from gitmem.workspace import Workspace

_MAX_SHOWN = 6
_MIN_SHARE, _MIN_TERMS = 0.6, 2
_LONGEST = 240


class Item(NamedTuple):
    memory: Memory
    warning: Dropped | None
    """None for a decision."""

    @property
    def label(self) -> str:
        return self.memory.id[:LABEL] + (f".{self.warning.digest[:4]}" if self.warning else "")


class Earlier:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def lines(self, turns: Sequence[Turn]) -> Iterator[str]:
        """Yield a line for each of the few items whose words the turns share most."""
        first = turns[0].exchange
        said = [t.exchange.prompt for t in turns] + [c.message for t in turns for c in t.commits]
        subject = frozenset().union(*(terms(text[:2000]) for text in said))
        # With `auto`, a provider sees nothing that another agent's sessions gave.
        is_auto = self._workspace.settings.text("loci.distiller") == AUTO
        scored = []
        for item in self._items(first.started_at):
            text = item.warning.text if item.warning else item.memory.exchange_core
            words = terms(" ".join(item.warning.approach if item.warning else ()) or text)
            score = share(words, subject) + (item.memory.session == first.session)
            may_be_seen = not is_auto or item.memory.harness in ("", first.harness)
            if score >= _MIN_SHARE and len(words) >= _MIN_TERMS and may_be_seen:
                kind = item.warning.how if item.warning else "decision"
                scored.append((-score, f"EARLIER {item.label} ({kind}): {text[:_LONGEST]}"))
        yield from (" ".join(line.split()) for _, line in sorted(scored)[:_MAX_SHOWN])

    def find(self, label: str, before: float) -> Item | None:
        label = label.removeprefix("EARLIER").strip()
        return next((item for item in self._items(before) if item.label == label), None)

    def _items(self, before: float) -> Iterator[Item]:
        cache = self._workspace.cache
        for memory in cache.newest(Filters(type="decision", until=before)):
            yield Item(memory, None)
        for memory in cache.newest(Filters(warns=True, until=before)):
            if memory.created_at < iso_time(before):
                # A quoted warning is replaced when its own session is read.
                written = (d for d in memory.dropped if d.source == "model" or d.declared)
                yield from (Item(memory, each) for each in written if not each.ended_by)
