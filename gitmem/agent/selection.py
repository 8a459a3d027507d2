"""Choosing what a pack holds: warnings, memories, sentences of their conversations, and code."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Literal

from gitmem.agent.branch import changed_files
from gitmem.cache.filters import Filters
from gitmem.cache.states import States
from gitmem.codemap.map import CodeMap, Definition
from gitmem.explain.context import context
from gitmem.locate.freshness import Freshness
from gitmem.locate.target import is_directory, resolve_target
from gitmem.model import Exchange, Memory
from gitmem.search.confidence import DECIDING_HITS, ENOUGH
from gitmem.search.search import Hit, Searcher, best_confidence
from gitmem.talk.answers import is_option
from gitmem.talk.sentences import Role, read
from gitmem.tell import warnings
from gitmem.tell.item import Item, holds
from gitmem.tell.render import inert
from gitmem.tell.resolve import Resolver
from gitmem.text.topic import Topic, code_names, distinct_words, sentences, topic_of, topics_of
from gitmem.workspace import Workspace

Layer = Literal["pinned", "hot", "warm"]

# Set on the questions and tasks of docs/benchmarks.md, to find as much as before in half the text.
_HITS = 12
_SURE_PLACES = 3
_WORTH_A_LOOK = 0.3
"""Enough for a deciding hit: the one that shows a topic to be known need not be the answer."""
_NEARLY_AS_GOOD = 0.2
_BESIDE_A_WARNING = 0.75
_MAX_EXCHANGES = 3
_MAX_OF_A_SESSION = 2
_PLACES_LOST = {"current": 0, "changed": 1.5, "gone": 4.5}
_PLACES_WON_ON_BRANCH = 2
_AT_TARGET = {"line": 0.95, "symbol": 0.9, "file": 0.6, "directory": ENOUGH}

# Limits on a pack's length and time.
_MAX_OF_A_KIND = 2
_MAX_NEIGHBOURS = 8
_MAX_BRANCH_FILES = 30
_MAX_PINNED = 100
_MAX_SENTENCE = 300
_MAX_READ = 40_000
_MIN_WORDS_OF_AN_ANSWER = 3
_MAX_DEFINITIONS = 8
_MAX_FITTING_DEFINITIONS = 2
_MAX_NAMES = 10
_MAX_NAMESAKES = 2
_CODE_MATCHES = 50
_COMMONEST_VERBS = ("add", "use", "make", "change", "update", "fix")


class Packed(Memory, frozen=True, kw_only=True):
    layer: Layer
    freshness: Freshness
    excerpt: str = ""
    """A reason or a sentence of its conversation that fits the task, or nothing."""


def packed(memory: Memory, layer: Layer, freshness: Freshness = "current") -> Packed:
    fields = {name: getattr(memory, name) for name in Memory.__struct_fields__}
    return Packed(**fields, layer=layer, freshness=freshness)


class Selection:
    def __init__(
        self, workspace: Workspace, task: str, at: Sequence[str], session: str, in_view: Set[str]
    ) -> None:
        self._workspace, self._task, self._in_view = workspace, task, in_view
        self.resolver = Resolver(workspace)
        self.answers: list[Item] = []
        """The stated reasons for the code that the task is at."""
        self._judged: dict[str, Freshness] = {}
        self._target_warnings: list[Item] = []
        self._searcher = Searcher(self.resolver)
        hits = [h for h in self._hits(_HITS, Filters()) if "unmerged" not in h.memory.caveats]
        self._found = {h.memory: 0 if _shares_only_a_verb(h) else h.confidence for h in hits}
        self._best = best_confidence(hits)
        self._asked = dict([*self._at_targets(at), *self._said_earlier(session)])
        self.confidence = max([self._best, *self._asked.values(), ENOUGH * bool(self.warnings)])

    @cached_property
    def warnings(self) -> list[Item]:
        """The warnings about the task and its targets, or else about similar work since removed."""
        in_view = self._in_view
        found = warnings.for_task(self.resolver, self._task, skip=in_view)
        found += [w for w in self._target_warnings if w not in found and w.memory not in in_view]
        best = islice(self._found, _SURE_PLACES)
        return found[: warnings.MAX_SHOWN] or warnings.for_removed(self.resolver, self._task, best)

    def holders(self, told: Iterable[Item]) -> Iterator[Packed]:
        """Yield the memories that some items are from."""
        return self._choices(filter(None, (self.resolver.get(i.memory or "") for i in told)), "hot")

    def pinned(self) -> Iterator[Packed]:
        """Yield the pinned memories: those that match the task first, then the newest."""
        pinned = list(self.resolver.holding(Filters(pinned=True)))
        pinned.sort(key=lambda memory: -self._found.get(memory, 0))
        return self._choices(pinned[:_MAX_PINNED], "pinned")

    def relevant(self) -> Iterator[Packed]:
        """Yield the memories for the task, best first. Lazy, since freshness checks take time."""
        changed = changed_files(self._workspace.repo)
        hot = self._hot(set(changed))
        yield from self._choices(self._asked, "hot")
        yield from hot
        yield from self._choices(self._written_about(changed[:_MAX_BRANCH_FILES]), "hot")
        seeds = [memory.id for memory in (*self._asked, *hot)]
        near = self._choices(self._written_neighbours(seeds), "warm")
        yield from (memory for memory in near if memory.freshness != "gone")

    def _hot(self, changed: set[str]) -> list[Packed]:
        """Return the search results that are good enough for the pack.

        They keep search's order, adjusted for what people wrote, this branch's files and staleness.
        """
        bar = max(self._best - _NEARLY_AS_GOOD, ENOUGH)
        low_bar = _WORTH_A_LOOK if self._best >= ENOUGH else ENOUGH
        written, exchanges = [], []
        sessions: Counter[str] = Counter()
        for place, (memory, confidence) in enumerate(self._found.items()):
            if memory.type != "exchange":
                if confidence >= ENOUGH or (place == 0 and confidence >= low_bar):
                    written.append(memory)
            elif confidence >= (low_bar if place < DECIDING_HITS else bar):
                sessions[memory.session] += 1
                if sessions[memory.session] <= _MAX_OF_A_SESSION:
                    exchanges.append(memory)

        def rank(placed: tuple[int, Packed]) -> float:
            place, memory = placed
            is_on_branch = not changed.isdisjoint(memory.files_touched)
            return place + _PLACES_LOST[memory.freshness] - _PLACES_WON_ON_BRANCH * is_on_branch

        if warned := {warning.memory for warning in self.warnings}:
            # Talk that led to no commit, or to code that changed since, may be that very approach.
            sure = (m for m in exchanges if self._found[m] >= _BESIDE_A_WARNING)
            others = self._choices((m for m in sure if m.commits and m.id not in warned), "hot")
            exchanges = [m for m in islice(others, 1) if self.is_given_up(m) or not m.caveats]
        choices = enumerate(self._choices([*written, *exchanges[:_MAX_EXCHANGES]], "hot"))
        return [memory for _, memory in sorted(choices, key=rank)]

    def _at_targets(self, targets: Sequence[str]) -> Iterator[tuple[Memory, float]]:
        for target in targets:
            found = context(self._workspace, target, limit=_SURE_PLACES)
            # What a person wrote is among the memories, in full.
            if found.answer and found.answer.stated and found.answer.source != "hand":
                self.answers.append(found.answer)
            # What `context` finds only by widening its search is no evidence about the target.
            is_file = not is_directory(self._workspace, target)
            for reason in found.memories:
                if reason.match in _AT_TARGET and not (is_file and reason.match == "directory"):
                    self._judged[reason.id] = reason.freshness
                    yield reason, _AT_TARGET[reason.match]
            self._target_warnings += found.warnings

    def _said_earlier(self, session: str) -> Iterator[tuple[Memory, float]]:
        """Yield this chat's turns that match the task but have left the message window.

        A weaker match is enough for them than for other memories.
        """
        if session:
            hits = self._hits(_SURE_PLACES, Filters(session=session))
            topics = [set(topic.words) for topic in topics_of(self._task)]
            for hit in hits:
                if any(len(words & {*hit.words}) > len(words) / 3 for words in topics):
                    yield hit.memory, ENOUGH

    def _written_about(self, paths: Sequence[str]) -> Iterator[Memory]:
        """Yield the newest gotchas and decisions about some files."""
        holding = self.resolver.holding
        for type in ("gotcha", "decision"):
            found = {m for p in paths for m in holding(Filters(file=p, type=type), _MAX_OF_A_KIND)}
            yield from sorted(found, key=lambda m: (m.created_at, m.id))[::-1][:_MAX_OF_A_KIND]

    def _written_neighbours(self, ids: Sequence[str]) -> Iterable[Memory]:
        """Return what people wrote down near some memories. A nearby exchange would be padding."""
        if not self._workspace.cache.has_statements():
            return ()
        from gitmem.topics.neighbours import neighbours

        states = States(self._workspace.cache, self._workspace.commits)
        near = neighbours(states, ids[:_SURE_PLACES], _MAX_NEIGHBOURS)
        others = self.resolver.each(memory for memory in near if memory.id not in ids)
        return islice((m for m in others if m.type != "exchange" and holds(m)), _MAX_OF_A_KIND)

    def _hits(self, count: int, filters: Filters) -> list[Hit]:
        hits = self._searcher.hits(self._task, count + len(self._in_view), filters)
        return [hit for hit in hits if hit.memory.id not in self._in_view][:count]

    def _choices(self, memories: Iterable[Memory], layer: Layer) -> Iterator[Packed]:
        for memory in memories:
            if memory.id not in self._in_view:
                freshness = self._judged.get(memory.id) or self.resolver.freshness.of(memory)
                yield packed(self.resolver.judged(memory, freshness), layer, freshness)

    def is_given_up(self, memory: Packed) -> bool:
        """Return whether an exchange does not hold, or its approach was dropped later.

        If its code is all there, that decides, whatever was said afterwards.
        """
        if not memory.is_captured or memory.layer == "pinned":
            return False
        is_intact = memory.commits and memory.files_touched and "changed" not in memory.caveats
        if is_intact or not holds(memory):
            return not holds(memory)
        resolver = self.resolver
        return bool(resolver.removals.of(memory)) or warnings.was_dropped_later(resolver, memory)


def _shares_only_a_verb(hit: Hit) -> bool:
    """Return whether a memory has no word of the task but one such as "add" or "use"."""
    return len(hit.words) == 1 and next(iter(hit.words)) in _COMMONEST_VERBS


def excerpt(workspace: Workspace, topic: Topic, memory: Memory, told: str) -> str:
    """Return a sentence of an uncorrected conversation that fits the topic better than `told`.

    Failing that, return the start of the answer if the memory kept only the question.
    """
    exchange = None if memory.is_by_hand else workspace.journal.exchange(memory.id)
    warning = workspace.cache.newest(Filters(session=memory.session, warns=True), 1)
    # If something was dropped then or later, a sentence out of its place may well be the offer.
    if exchange is None or any(other.created_at >= memory.created_at for other in warning):
        return ""
    replies = (r for r in exchange.replies if not any(map(is_option, read(r, Role.SUMMARY))))
    said = "\n".join([exchange.prompt, *exchange.steering, *replies, exchange.plan])
    short = (s for s in sentences(said[:_MAX_READ]) if len(s) <= _MAX_SENTENCE)
    best = max(short, key=topic.count_in, default="")
    to_beat = max(topic.count_in(told), 1 if len(topic.words) > 1 else 0)
    return best if topic.count_in(best) > to_beat else _lost_answer(memory, exchange)


def _lost_answer(memory: Memory, exchange: Exchange) -> str:
    """Return the start of the answer, if the memory kept only the question."""
    if exchange.edits or exchange.commit_calls or not exchange.replies:
        return ""
    kept = distinct_words(f"{memory.exchange_core} {memory.specific_context}")
    answer = exchange.replies[-1]
    is_lost = len(distinct_words(answer) - kept) >= _MIN_WORDS_OF_AN_ANSWER
    is_only_question = kept <= distinct_words(exchange.prompt)
    return inert(answer, _MAX_SENTENCE) if is_lost and is_only_question else ""


def definitions(
    workspace: Workspace, task: str, at: Sequence[str], memories: Sequence[Memory]
) -> list[Definition]:
    """Return what the targets and the task name, then the names that fit the task's words."""
    names = code_names(task)[:_MAX_NAMES]
    files = {path for memory in memories for path in memory.files_touched}
    if not (at or names or memories):
        return []
    with closing(CodeMap(workspace)) as code:
        found = [definition for target in at for definition in _at(workspace, code, target)]
        found += [d for name in names for d in code.named(name)[:_MAX_NAMESAKES]]
        if memories:
            topic = topic_of(task)
            found += [
                definition
                for definition in code.find(task, _CODE_MATCHES)
                # In a file that no memory leads to, two words of a name may be chance.
                if topic.count_in(definition.name) >= (1 if definition.path in files else 3)
            ][:_MAX_FITTING_DEFINITIONS]
    return list(dict.fromkeys(found))[:_MAX_DEFINITIONS]


def _at(workspace: Workspace, code: CodeMap, text: str) -> Iterator[Definition]:
    if not is_directory(workspace, text):
        target = resolve_target(workspace, text)
        first, last = target.region
        outline = code.outline(target.path)
        yield from (d for d in outline if d.start_line <= last and first <= d.end_line)
