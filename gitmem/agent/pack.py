"""The warnings and the evidence for a task, within a budget of tokens; or "nothing is known"."""

from collections.abc import Iterable, Sequence, Set

from msgspec import Struct
from msgspec.structs import replace

from gitmem.agent.selection import Layer, Packed, Selection, definitions, excerpt, packed
from gitmem.codemap.map import Definition
from gitmem.errors import UsageError, require_positive
from gitmem.ingest.catch_up import catch_up
from gitmem.model import GLOBAL
from gitmem.search.confidence import ENOUGH
from gitmem.search.personal import global_memories
from gitmem.tell import render
from gitmem.tell.item import Item, holds, item_of
from gitmem.tell.select import PACK, Selector, count_tokens
from gitmem.text.topic import topic_of
from gitmem.workspace import Workspace

_LAYERS: dict[Layer, str] = {"pinned": "Pinned:", "hot": "Relevant:", "warm": "Perhaps related:"}
_REASONS, _GIVEN_UP, _CODE = "Why the code is so:", "Since removed or given up:", "Code:"
_HEADINGS = (
    *("", render.WARNINGS_HEADING, _REASONS, render.GLOBAL_HEADING),
    *(*_LAYERS.values(), _GIVEN_UP, _CODE),
)
_ALSO_SAID = "Also said, by the user or the agent:"
_NOTHING = "Nothing is known about this task."
_SHARE_FOR_PINNED = 0.4
_SHARE_FOR_GLOBAL = 0.25
_SHARE_FOR_CODE = 0.15
_MAX_MISFITS = 3
_MAX_SIGNATURE = 100
_LENGTHS = (600, 300, 150, 60)
"""The lengths to which a text is cut, one after the other, until it fits."""
_DEFAULT_BUDGET = 1200


class Pack(Struct, frozen=True, kw_only=True):
    text: str
    """What to give the agent. Empty if not one line fits the budget."""
    warnings: tuple[Item, ...] = ()
    """What was dropped before, if the task proposes it again. At most two, and usually none."""
    answers: tuple[Item, ...] = ()
    """The stated reasons for the code at the task's targets, as `context` gives them."""
    memories: tuple[Packed, ...]
    code: tuple[Definition, ...]
    tokens: int
    """The token count of `text` and a final newline."""
    confidence: float
    abstained: bool
    """True if no memory bears on the task. Pins, global memories and code are given even so."""


def pack(
    workspace: Workspace,
    task: str,
    *,
    budget: int | None = None,
    at: Sequence[str] = (),
    session: str = "",
    in_view: Set[str] = frozenset(),
) -> Pack:
    """Return a task's pack. `in_view` holds the exchanges of `session` that the agent can see."""
    if budget is None:
        budget = int(workspace.settings.number("loci.packBudget", _DEFAULT_BUDGET))
        require_positive("setting loci.packBudget", budget)
    require_positive("budget", budget)
    if not (task.strip() or at):
        raise UsageError("the task is empty", "say what you are about to do")
    catch_up(workspace)
    selection = Selection(workspace, task, at, session, in_view)
    abstained = selection.confidence < ENOUGH
    packer = _Packer(selection, task, budget)
    selector = packer.selector
    if abstained:
        selector.add(_NOTHING)
    # Cut short, a warning might name an approach and not say that it was dropped.
    warnings = packer.add_whole(selection.warnings, render.WARNINGS_HEADING)
    answers = packer.add_whole(selection.answers, _REASONS)
    topic = topic_of(task)
    wishes = sorted(global_memories(workspace), key=lambda m: -topic.count_in(m.exchange_core))
    preferences = [packed(memory, "pinned") for memory in wishes]
    packer.fill(selection.holders(warnings))
    packer.fill(preferences, spare=selector.room - budget * _SHARE_FOR_GLOBAL)
    packer.fill(selection.pinned(), spare=0 if abstained else budget * (1 - _SHARE_FOR_PINNED))
    if not abstained:
        packer.fill(selection.relevant(), spare=budget * _SHARE_FOR_CODE)
    hot = [memory for memory in packer.packed.values() if memory.layer == "hot"]
    found = definitions(workspace, task, at, [] if warnings else [*filter(holds, hot)])
    code = [definition for definition in found if selector.add(_code_line(definition), _CODE)]
    packer.fill(selection.pinned())
    packer.fill(preferences)
    if not (abstained or packer.packed or warnings):
        workspace.notices.append("there are memories about this task, but none fits the budget")
    workspace.journal.count_uses(memory.id for memory in hot)
    # Until a line fits there is no text, not even tags.
    text = render.block(lines) if (lines := selector.lines()) else ""
    return Pack(
        text=text,
        warnings=warnings,
        answers=answers,
        memories=tuple(packer.packed.values()),
        code=tuple(code),
        tokens=count_tokens(f"{text}\n") if text else 0,
        confidence=int(selection.confidence * 100) / 100,
        abstained=abstained,
    )


class _Packer:
    def __init__(self, selection: Selection, task: str, budget: int) -> None:
        self._selection, self._resolver, self._topic = selection, selection.resolver, topic_of(task)
        room = budget - count_tokens(f"{render.block([])}\n")
        self.selector = Selector(PACK, room, headings=_HEADINGS)
        self.packed: dict[str, Packed] = {}
        self._has_best = False

    def add_whole(self, items: Iterable[Item], heading: str) -> tuple[Item, ...]:
        return tuple(item for item in items if self.selector.take(item, render.line(item), heading))

    def fill(self, memories: Iterable[Packed], spare: float = 0) -> None:
        misfits = 0
        for memory in memories:
            if memory.id not in self.packed:
                misfits += not self._add(memory, spare)
            if misfits == _MAX_MISFITS:
                return

    def _add(self, memory: Packed, spare: float) -> bool:
        """Add a memory's line in the longest form that fits. Return False if none does."""
        # A warning or a reason from this exchange tells more to the point than its summary does.
        if not memory.is_by_hand and any(memory.id == told.memory for told in self.selector.items):
            self.packed[memory.id] = memory
            return True
        own, fit = item_of(memory, details=memory.type != "exchange"), self._topic.count_in
        # A summary has room for one reason, and the task may be about another.
        item = max([own, *self._resolver.reasons(memory)], key=lambda i: fit(i.text))
        item = replace(item, caveats=tuple(dict.fromkeys(item.caveats + own.caveats)))
        heading = _GIVEN_UP if self._selection.is_given_up(memory) else _LAYERS[memory.layer]
        heading = render.GLOBAL_HEADING if memory.repository == GLOBAL else heading
        if not self.selector.is_new(item.text):
            return True
        # Better a part of the best evidence than the whole of the next best.
        is_best = heading == _LAYERS["hot"] and not self._has_best
        lengths = _LENGTHS if is_best else _LENGTHS[:2] if memory.is_by_hand else _LENGTHS[1:2]
        quote = excerpt(self._resolver.workspace, self._topic, memory, item.text) if is_best else ""
        for most, quoted in [(lengths[0], quote), *((most, "") for most in lengths)]:
            line = render.line(item, most=most)
            line += f" {_ALSO_SAID} {render.quoted(quoted)}" if quoted else ""
            if self.selector.take(item, line, heading, spare=0 if is_best else spare):
                self._has_best |= is_best
                other_text = quoted or ("" if item.text == own.text else item.text)
                self.packed[memory.id] = replace(memory, excerpt=other_text)
                return True
        return False


def _code_line(definition: Definition) -> str:
    place = f"{render.inert(definition.path)}:{definition.start_line}-{definition.end_line}"
    return f"- {place} {render.inert(definition.signature or definition.name, _MAX_SIGNATURE)}"
