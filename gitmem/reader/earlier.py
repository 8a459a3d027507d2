"""The warnings and decisions from before a request, which its answer may end or supersede."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitmem.cache.filters import Filters
from gitmem.model import Dropped, Memory, iso_time
from gitmem.reader.models.choice import AUTO
from gitmem.reader.session import LABEL, Turn
from gitmem.text.words import share, terms
from gitmem.workspace import Workspace

_MAX_SHOWN = 6
# An item is on the same subject if the prompts and commit messages have this share of its words.
_MIN_SHARE = 0.6
_LONGEST, _LONGEST_SAID = 240, 2000


class Item(NamedTuple):
    label: str
    memory: Memory
    warning: Dropped | None
    """None for a decision."""
    words: frozenset[str]


class Earlier:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._all = lru_cache(maxsize=1)(lambda version: list(self._read_items()))

    def lines(self, turns: Sequence[Turn]) -> Iterator[str]:
        """Yield a line for each of a few items: the session's own, and those on its subject."""
        first = turns[0].exchange
        said = [t.exchange.prompt for t in turns] + [c.message for t in turns for c in t.commits]
        subject = frozenset().union(*(terms(text[:_LONGEST_SAID]) for text in said))
        # With `auto`, a provider sees nothing that another agent's sessions gave.
        is_auto = self._workspace.settings.text("loci.distiller") == AUTO
        scored = []
        for label, memory, warning, words in self._before(first.started_at):
            score = share(words, subject) + (memory.session == first.session)
            if score >= _MIN_SHARE and (not is_auto or memory.harness in ("", first.harness)):
                kind = warning.how if warning else "decision"
                text = warning.text if warning else memory.exchange_core
                scored.append((-score, f"EARLIER {label} ({kind}): {text[:_LONGEST]}"))
        yield from (" ".join(line.split()) for _, line in sorted(scored)[:_MAX_SHOWN])

    def find(self, label: str, before: float) -> Item | None:
        label = label.removeprefix("EARLIER").strip()
        return next((item for item in self._before(before) if item.label == label), None)

    def _before(self, time: float) -> Iterator[Item]:
        items, limit = self._all(self._workspace.cache.version()), iso_time(time)
        return (item for item in items if item.memory.created_at < limit)

    def _read_items(self) -> Iterator[Item]:
        for memory in self._workspace.cache.newest(Filters(type="decision")):
            yield Item(memory.id[:LABEL], memory, None, terms(memory.exchange_core))
        for memory in self._workspace.cache.newest(Filters(warns=True)):
            for warning in memory.dropped:
                # A quoted warning is replaced when its own session is read.
                if (warning.source == "model" or warning.declared) and not warning.ended_by:
                    label = f"{memory.id[:LABEL]}.{warning.digest[:4]}"
                    yield Item(label, memory, warning, terms(" ".join(warning.approach)))
