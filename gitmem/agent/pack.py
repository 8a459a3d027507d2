"""The evidence for a task, within a budget of tokens; or an honest "nothing is known"."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from gitmem.agent import BUDGET, evidence
from gitmem.agent.budget import BudgetedText, Repeats, printed_tokens
from gitmem.agent.selection import Conversation, Layer, Lead, Leads, excerpt, outlines
from gitmem.codemap.map import Definition
from gitmem.errors import UsageError, require_positive
from gitmem.explain.freshness import Freshness
from gitmem.model import Memory
from gitmem.search.confidence import ENOUGH
from gitmem.search.fading import note_uses
from gitmem.text.topic import topic_of
from gitmem.workspace import Workspace

_VERDICT, _CODE = "", "Code:"
_HEADINGS: dict[Layer, str] = {
    "pinned": "Pinned:",
    "hot": "Relevant:",
    "warm": "Perhaps related:",
    "cold": "Perhaps related:",
}
_NOTHING = "Nothing is known about this task."
_SHARE_FOR_PINNED = 0.4
_SHARE_FOR_CODE = 0.15
_MOST_EXCERPTS = 3
_MOST_MISFITS = 3
_LONGEST_SIGNATURE = 120
_LENGTHS = (600, 300, 150, 60)
_ALONE = Conversation()


class Packed(Memory, frozen=True, kw_only=True):
    layer: Layer
    freshness: Freshness
    excerpt: str
    """A sentence of its conversation that fits the task, or nothing."""


class Pack(Struct, frozen=True, kw_only=True):
    text: str
    """What to give the agent. Empty if not one line fits the budget."""
    memories: tuple[Packed, ...]
    code: tuple[Definition, ...]
    tokens: int
    """Of `text` and a final newline."""
    confidence: float
    abstained: bool
    """True if no memory bears on the task. Pinned memories and named code are given even so."""


def pack(
    workspace: Workspace,
    task: str,
    *,
    budget: int = BUDGET,
    at: Sequence[str] = (),
    conversation: Conversation = _ALONE,
) -> Pack:
    require_positive("budget", budget)
    if not (task.strip() or at):
        raise UsageError("the task is empty", "say what you are about to do")
    leads = Leads(workspace, task, at, conversation)
    abstained = leads.confidence < ENOUGH
    packer = _Packer(workspace, task, budget)
    output = packer.output
    if abstained:
        output.add(_VERDICT, _NOTHING)
    packer.fill(leads.pinned(), spare=0 if abstained else int(budget * (1 - _SHARE_FOR_PINNED)))
    if not abstained:
        packer.fill(leads.relevant(), spare=int(budget * _SHARE_FOR_CODE))
    hot = [memory for memory in packer.packed if memory.layer == "hot"]
    code = [d for d in outlines(workspace, task, at, hot) if output.add(_CODE, _code_line(d))]
    packer.fill(leads.pinned())
    if not (abstained or packer.packed):
        workspace.notices.append("there are memories about this task, but none fits the budget")
    note_uses(workspace, (memory.id for memory in hot))
    text = output.text()
    return Pack(
        text=text,
        memories=tuple(packer.packed),
        code=tuple(code),
        tokens=printed_tokens(text),
        confidence=int(leads.confidence * 100) / 100,
        abstained=abstained,
    )


class _Packer:
    def __init__(self, workspace: Workspace, task: str, budget: int) -> None:
        self._workspace = workspace
        self._topic = topic_of(task)
        self._repeats = Repeats()
        self.output = BudgetedText(budget, (_VERDICT, *_HEADINGS.values(), _CODE))
        self.packed: list[Packed] = []

    def fill(self, leads: Iterable[Lead], spare: int = 0) -> None:
        misfits = 0
        for lead in leads:
            if all(lead.memory.id != packed.id for packed in self.packed):
                misfits += not self._add(lead, spare)
            if misfits == _MOST_MISFITS:
                return

    def _add(self, lead: Lead, spare: int) -> bool:
        """False if it did not fit."""
        memory, layer, freshness = lead
        place = sum(packed.layer == layer for packed in self.packed)
        quote = ""
        if layer == "hot" and place < _MOST_EXCERPTS:
            quote = excerpt(self._topic, memory, self._workspace.journal.exchange(memory.id))
        if self._repeats.has(f"{memory.exchange_core} {quote}"):
            return True
        # Better a part of the best evidence than the whole of the next best.
        is_best = layer == "hot" and not place
        forms = [(_LENGTHS[0], quote), *((most, "") for most in _LENGTHS[: 4 if is_best else 2])]
        for most, quoted in forms:
            details = memory.type != "exchange" or is_best
            line = evidence.memory_line(memory, freshness=freshness, details=details, most=most)
            line += f" Also said: {evidence.quoted(quoted)}" if quoted else ""
            if self.output.add(_HEADINGS[layer], line, spare=0 if is_best else spare):
                fields = {name: getattr(memory, name) for name in Memory.__struct_fields__}
                self.packed.append(
                    Packed(**fields, layer=layer, freshness=freshness, excerpt=quoted)
                )
                self._repeats.add(f"{memory.exchange_core} {quoted}")
                return True
        return False


def _code_line(definition: Definition) -> str:
    place = f"{evidence.inert(definition.path)}:{definition.start_line}-{definition.end_line}"
    return (
        f"- {place} {evidence.inert(definition.signature or definition.name, _LONGEST_SIGNATURE)}"
    )
