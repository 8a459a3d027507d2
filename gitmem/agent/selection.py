"""Choosing what a pack holds: memories, sentences of their conversations, and definitions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Literal, NamedTuple

from gitmem.agent.branch import changed_files
from gitmem.agent.evidence import inert
from gitmem.cache.filters import Filters
from gitmem.codemap.map import CodeMap, Definition
from gitmem.explain.context import context
from gitmem.explain.freshness import Freshness, FreshnessChecker
from gitmem.explain.target import is_directory, resolve_target
from gitmem.model import Exchange, Memory
from gitmem.search.confidence import ENOUGH, supports
from gitmem.search.search import Hit, Searcher
from gitmem.text.topic import Topic, code_names, distinct_words, sentences, topic_of, topics_of
from gitmem.workspace import Workspace

Layer = Literal["pinned", "hot", "warm", "cold"]

_HITS = 20
_DECIDING_HITS = 5
_SURE_PLACES = 3
_MOST_HOT = 8
_MOST_OF_A_KIND = 2
_MOST_BRANCH_FILES = 30
_MOST_PINNED = 100
_MOST_COLD = 3
_WORTH_A_LOOK = 0.25
_NEARLY_AS_GOOD = 0.1
_PLACES_LOST = {"current": 0, "changed": 1.5, "gone": 4.5}
_WARNINGS = ("gotcha", "decision")
_AT_TARGET = {"line": 0.95, "symbol": 0.9, "file": 0.6, "directory": ENOUGH}

_LONGEST_SENTENCE = 400
_MOST_READ = 40_000
_FEWEST_WORDS_OF_AN_ANSWER = 3

_MOST = 8
_MOST_NAMES = 10
_MOST_NAMESAKES = 2
_MATCHES = 50


class Lead(NamedTuple):
    memory: Memory
    layer: Layer
    freshness: Freshness


class Conversation(NamedTuple):
    """The conversation that a pack is for."""

    session: str = ""
    in_view: Collection[str] = ()
    """The ids of the exchanges that the agent can still see."""


class Weighed(NamedTuple):
    memory: Memory
    confidence: float


def weigh(workspace: Workspace, task: str, hits: Sequence[Hit]) -> list[Weighed]:
    """Each hit, with how strongly it or a memory that it superseded bears on the task."""
    lineages = [_lineage(workspace, hit.memory) for hit in hits]
    found = supports(workspace.cache, topics_of(task), [id for ids in lineages for id in ids])

    def confidence(hit: Hit, ids: list[str]) -> float:
        return max((s.confidence(hit.cosine) for id in ids for s in found.get(id, ())), default=0)

    return [Weighed(h.memory, confidence(h, ids)) for h, ids in zip(hits, lineages, strict=True)]


def knows(workspace: Workspace, searcher: Searcher, task: str) -> bool:
    """False if a pack for the task alone would abstain."""
    return _best(weigh(workspace, task, searcher.hits(task, _DECIDING_HITS))) >= ENOUGH


def _best(found: Sequence[Weighed]) -> float:
    """Further down the list, some long conversation holds the words by chance."""
    return max((w.confidence for w in found[:_DECIDING_HITS]), default=0.0)


class Leads:
    def __init__(
        self, workspace: Workspace, task: str, at: Sequence[str], conversation: Conversation
    ) -> None:
        self._workspace, self._task, self._conversation = workspace, task, conversation
        self._today = FreshnessChecker(workspace)
        self._judged: dict[str, Freshness] = {}
        self._searcher = Searcher(workspace)
        self._found = weigh(workspace, task, self._hits(_HITS, Filters()))
        self._asked = [*self._at_targets(at), *self._said_earlier()]
        self.confidence = max([_best(self._found), *(w.confidence for w in self._asked)])

    def pinned(self) -> Iterator[Lead]:
        """Those that bear on the task first, then the newest."""
        confidence = {w.memory.id: w.confidence for w in self._found}
        pinned = self._workspace.cache.newest(Filters(pinned=True))
        pinned.sort(key=lambda memory: -confidence.get(memory.id, 0))
        return self._leads(pinned[:_MOST_PINNED], "pinned")

    def relevant(self) -> Iterator[Lead]:
        """Lazy, since finding neighbours and judging freshness take time."""
        changed = changed_files(self._workspace.repo)
        hot = self._hot(set(changed))
        yield from self._leads((w.memory for w in self._asked), "hot")
        yield from hot
        yield from self._leads(self._on_branch(changed[:_MOST_BRANCH_FILES]), "hot")
        seeds = [w.memory.id for w in self._asked] + [lead.memory.id for lead in hot]
        yield from self._unless_gone(self._neighbours(seeds), "warm")
        faint = (m for m, sure in self._found if sure >= _WORTH_A_LOOK and m.id not in seeds)
        yield from islice(self._unless_gone(faint, "cold"), _MOST_COLD)

    def _hot(self, changed: set[str]) -> list[Lead]:
        """In search's order, but for what people wrote down, this branch's files and staleness."""
        best = _best(self._found)
        bar = max(best - _NEARLY_AS_GOOD, ENOUGH)
        # The hit that shows the topic to be known need not be the one that answers.
        low_bar = _WORTH_A_LOOK if best >= ENOUGH else ENOUGH
        strong = [
            memory
            for place, (memory, confidence) in enumerate(self._found)
            if confidence >= (low_bar if place < _SURE_PLACES else bar)
            or (confidence >= ENOUGH and memory.type != "exchange")
        ]
        strong.sort(key=lambda memory: memory.type == "exchange")

        def standing(placed: tuple[int, Lead]) -> float:
            place, (memory, _, freshness) = placed
            return place + _PLACES_LOST[freshness] - 2 * bool(changed & {*memory.files_touched})

        leads = enumerate(self._leads(strong[:_MOST_HOT], "hot"))
        return [lead for _, lead in sorted(leads, key=standing)]

    def _at_targets(self, targets: Sequence[str]) -> Iterator[Weighed]:
        for target in targets:
            found = context(self._workspace, target, limit=_SURE_PLACES)
            # What `context` finds only by widening its search is no evidence about the target.
            is_file = not is_directory(self._workspace, target)
            for reason in found.memories:
                if reason.match in _AT_TARGET and not (is_file and reason.match == "directory"):
                    self._judged[reason.id] = reason.freshness
                    yield Weighed(reason, _AT_TARGET[reason.match])

    def _said_earlier(self) -> Iterator[Weighed]:
        """Turns that have left the window need less support: they were in the prompt before."""
        if self._conversation.session:
            hits = self._hits(_SURE_PLACES, Filters(session=self._conversation.session))
            topics = [set(topic.words) for topic in topics_of(self._task)]
            for hit in hits:
                if any(len(words & {*hit.words}) > len(words) / 3 for words in topics):
                    yield Weighed(hit.memory, ENOUGH)

    def _on_branch(self, changed: Sequence[str]) -> Iterator[Memory]:
        """The decisions and gotchas about this branch's files, then its own latest work."""
        newest, branch = self._workspace.cache.newest, self._workspace.repo.branch()
        kinds = [[Filters(file=path, type=type) for path in changed] for type in _WARNINGS]
        kinds.append([Filters(file=path, branch=branch) for path in changed if branch])
        for kind in kinds:
            found = {memory for filters in kind for memory in newest(filters, _MOST_OF_A_KIND)}
            yield from sorted(found, key=lambda m: (m.created_at, m.id))[::-1][:_MOST_OF_A_KIND]

    def _neighbours(self, ids: Sequence[str]) -> Iterable[Memory]:
        from gitmem.topics.neighbours import related

        near = related(self._workspace, ids[:_SURE_PLACES], _MOST_HOT)
        others = (id for id in near if id not in ids)
        return filter(None, map(self._workspace.cache.get, islice(others, _MOST_OF_A_KIND)))

    def _hits(self, count: int, filters: Filters) -> list[Hit]:
        in_view = self._conversation.in_view
        hits = self._searcher.hits(self._task, count + len(in_view), filters)
        return [hit for hit in hits if hit.memory.id not in in_view][:count]

    def _unless_gone(self, memories: Iterable[Memory], layer: Layer) -> Iterator[Lead]:
        return (lead for lead in self._leads(memories, layer) if lead.freshness != "gone")

    def _leads(self, memories: Iterable[Memory], layer: Layer) -> Iterator[Lead]:
        for memory in memories:
            if memory.id not in self._conversation.in_view:
                yield Lead(memory, layer, self._freshness(memory))

    def _freshness(self, memory: Memory) -> Freshness:
        return self._judged.get(memory.id) or self._today.of(memory)


def _lineage(workspace: Workspace, memory: Memory) -> list[str]:
    ids = [memory.id]
    for earlier in filter(None, map(workspace.cache.get, ids)):  # The list grows as it is read.
        ids += [id for id in earlier.supersedes if id not in ids]
    return ids


def excerpt(topic: Topic, memory: Memory, exchange: Exchange | None) -> str:
    """A sentence with more of the topic's words than the memory, or else an answer it lacks."""
    if exchange is None:
        return ""
    said = "\n".join([exchange.prompt, *exchange.steering, *exchange.replies, exchange.plan])
    short = (s for s in sentences(said[:_MOST_READ]) if len(s) <= _LONGEST_SENTENCE)
    best = max(short, key=topic.count_in, default="")
    to_beat = max(topic.count_in(memory.exchange_core), 1 if len(topic.words) > 1 else 0)
    return best if topic.count_in(best) > to_beat else _lost_answer(memory, exchange)


def _lost_answer(memory: Memory, exchange: Exchange) -> str:
    """An answer need not repeat its question's words, and a question alone is no evidence."""
    if exchange.edits or exchange.commit_calls or not exchange.replies:
        return ""
    kept = distinct_words(f"{memory.exchange_core} {memory.specific_context}")
    answer = exchange.replies[-1]
    if (
        kept <= distinct_words(exchange.prompt)
        and len(distinct_words(answer) - kept) >= _FEWEST_WORDS_OF_AN_ANSWER
    ):
        return inert(answer, _LONGEST_SENTENCE)
    return ""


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
