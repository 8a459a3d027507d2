"""The warnings and the evidence for a task, within a budget of tokens; or "nothing is known"."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from gitmem.agent.budget import BudgetedText, Repeats, printed_tokens
from gitmem.agent.selection import (
    Conversation,
    Layer,
    SelectedMemory,
    Selection,
    definitions,
    excerpt,
)
from gitmem.codemap.map import Definition
from gitmem.errors import UsageError, require_positive
from gitmem.explain.answer import Answer
from gitmem.locate.freshness import Freshness
from gitmem.model import GLOBAL, Memory, MemoryWarning
from gitmem.search.confidence import ENOUGH
from gitmem.search.fading import note_uses
from gitmem.search.personal import global_memories
from gitmem.tell import render
from gitmem.text.topic import topic_of
from gitmem.workspace import Workspace

_VERDICT, _GIVEN_UP, _CODE = "", "Since removed or given up:", "Code:"
_HEADINGS: dict[Layer, str] = {"pinned": "Pinned:", "hot": "Relevant:", "warm": "Perhaps related:"}
_REASONS = "Why the code is so:"
_NOTHING = "Nothing is known about this task."
_SHARE_FOR_PINNED = 0.4
_SHARE_FOR_GLOBAL = 0.25
_SHARE_FOR_CODE = 0.15
_MAX_EXCERPTS = 2
_MAX_MISFITS = 3
_MAX_SIGNATURE = 120
_LENGTHS = (600, 300, 150, 60)
"""The lengths to which a text is cut, one after the other, until it fits."""
_ALONE = Conversation()
_DEFAULT_BUDGET = 1200


class Packed(Memory, frozen=True, kw_only=True):
    layer: Layer
    freshness: Freshness
    excerpt: str
    """A sentence of its conversation that fits the task, or nothing."""


class Pack(Struct, frozen=True, kw_only=True):
    text: str
    """What to give the agent. Empty if not one line fits the budget."""
    warnings: tuple[MemoryWarning, ...] = ()
    """What was dropped before, if the task proposes it again. At most two, and usually none."""
    answers: tuple[Answer, ...] = ()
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
    conversation: Conversation = _ALONE,
) -> Pack:
    if budget is None:
        budget = int(workspace.settings.number("loci.packBudget", _DEFAULT_BUDGET))
        require_positive("setting loci.packBudget", budget)
    require_positive("budget", budget)
    if not (task.strip() or at):
        raise UsageError("the task is empty", "say what you are about to do")
    selection = Selection(workspace, task, at, conversation)
    abstained = selection.confidence < ENOUGH
    packer = _Packer(workspace, task, budget)
    output = packer.output
    if abstained:
        output.add(_VERDICT, _NOTHING)
    packer.warn(selection.warnings)
    packer.explain(selection.answers)
    topic = topic_of(task)
    wishes = sorted(global_memories(workspace), key=lambda m: -topic.count_in(m.exchange_core))
    preferences = [SelectedMemory(memory, "pinned", "current", False) for memory in wishes]
    packer.fill(preferences, spare=packer.output.room - int(budget * _SHARE_FOR_GLOBAL))
    packer.fill(selection.pinned(), spare=0 if abstained else int(budget * (1 - _SHARE_FOR_PINNED)))
    if not abstained:
        packer.fill(selection.relevant(), spare=int(budget * _SHARE_FOR_CODE))
    hot = [memory for memory in packer.packed if memory.layer == "hot"]
    code = [d for d in definitions(workspace, task, at, hot) if output.add(_CODE, _code_line(d))]
    packer.fill(selection.pinned())
    packer.fill(preferences)
    if not (abstained or packer.packed or packer.warnings):
        workspace.notices.append("there are memories about this task, but none fits the budget")
    note_uses(workspace, {*(m.id for m in hot), *(w.memory for w in packer.warnings)})
    text = output.text()
    return Pack(
        text=text,
        warnings=tuple(packer.warnings),
        answers=tuple(packer.answers),
        memories=tuple(packer.packed),
        code=tuple(code),
        tokens=printed_tokens(text),
        confidence=int(selection.confidence * 100) / 100,
        abstained=abstained,
    )


class _Packer:
    def __init__(self, workspace: Workspace, task: str, budget: int) -> None:
        self._workspace = workspace
        self._topic = topic_of(task)
        self._repeats = Repeats()
        headings = (
            _VERDICT,
            render.WARNINGS_HEADING,
            _REASONS,
            render.GLOBAL_HEADING,
            *_HEADINGS.values(),
            _GIVEN_UP,
            _CODE,
        )
        self.output = BudgetedText(budget, headings)
        self.warnings: list[MemoryWarning] = []
        self.answers: list[Answer] = []
        self.packed: list[Packed] = []

    def warn(self, warnings: Iterable[MemoryWarning]) -> None:
        """Add each warning that fits whole. Cut short, it might show an offer and no refusal."""
        for warning in warnings:
            line = render.warning_line(warning, self._workspace.cache.get(warning.memory))
            if self.output.add(render.WARNINGS_HEADING, line):
                self.warnings.append(warning)

    def explain(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            is_new = not self._repeats.has(answer.text)
            if is_new and self.output.add(_REASONS, render.answer_line(answer)):
                self.answers.append(answer)
                self._repeats.add(answer.text)

    def fill(self, choices: Iterable[SelectedMemory], spare: int = 0) -> None:
        misfits = 0
        for choice in choices:
            if all(choice.memory.id != packed.id for packed in self.packed):
                misfits += not self._add(choice, spare)
            if misfits == _MAX_MISFITS:
                return

    def _add(self, choice: SelectedMemory, spare: int) -> bool:
        """Add a memory's line in the longest form that fits. Return False if none does."""
        memory, layer, freshness, is_given_up = choice
        # A warning or a reason from this exchange tells more to the point than its summary does.
        told = {*(w.memory for w in self.warnings), *(a.memory for a in self.answers)}
        if memory.distiller == "heuristic" and memory.id in told:
            self._note(choice, "")
            return True
        place = sum(packed.layer == layer for packed in self.packed)
        quote = ""
        if layer == "hot" and place < _MAX_EXCERPTS and not (is_given_up or self.warnings):
            quote = excerpt(self._workspace, self._topic, memory)
        if self._repeats.has(f"{memory.exchange_core} {quote}"):
            return True
        # Better a part of the best evidence than the whole of the next best.
        is_best = layer == "hot" and not place
        heading = _GIVEN_UP if is_given_up and layer != "pinned" else _HEADINGS[layer]
        if memory.repository == GLOBAL:
            heading = render.GLOBAL_HEADING
        details = memory.type != "exchange" or (is_best and not self.warnings)
        forms = [(_LENGTHS[0], quote), *((most, "") for most in _LENGTHS[: 4 if is_best else 2])]
        for most, quoted in forms:
            line = render.memory_line(
                memory, *_caveats(memory), freshness=freshness, details=details, most=most
            )
            line += f" Also said: {render.quoted(quoted)}" if quoted else ""
            if self.output.add(heading, line, spare=0 if is_best else spare):
                self._note(choice, quoted)
                return True
        return False

    def _note(self, choice: SelectedMemory, quote: str) -> None:
        memory, layer, freshness, _ = choice
        fields = {name: getattr(memory, name) for name in Memory.__struct_fields__}
        self.packed.append(Packed(**fields, layer=layer, freshness=freshness, excerpt=quote))
        self._repeats.add(f"{memory.exchange_core} {quote}")


def _caveats(memory: Memory) -> list[str]:
    """Return the label "talk only" or "not committed" for an exchange that led to no commit."""
    if memory.type != "exchange" or (memory.files_touched and memory.commits):
        return []
    return ["not committed" if memory.files_touched else "talk only"]


def _code_line(definition: Definition) -> str:
    place = f"{render.inert(definition.path)}:{definition.start_line}-{definition.end_line}"
    return f"- {place} {render.inert(definition.signature or definition.name, _MAX_SIGNATURE)}"
