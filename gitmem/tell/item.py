"""The one form in which a reason, a warning, a rule or a person's note is told."""

from typing import Literal

from msgspec import Struct

from gitmem.model import SHORT_COMMIT, Memory

CAVEATS = {
    "inferred": "edit inferred from a command",
    "altered": "altered before the commit",
    "changed": "code changed since",
    "conflict": "in conflict",
    "gone": "code is gone",
    "reverted": "reverted",
    "unmerged": "not in this branch",
    "rewound": "taken back",
    "ended": "no longer applies",
    "superseded": "superseded",
    "archived": "archived",
    "proposed": "proposed",
    "rejected": "rejected",
}
"""Each caveat, and how every surface words it."""

MILD = frozenset({"inferred", "altered", "changed", "conflict"})
"""An item with only these caveats still holds. Any other makes it history."""

BY_A_MODEL = "a model's words"

Source = Literal["hand", "agent", "user", "model", "commit"]


class Item(Struct, frozen=True, kw_only=True):
    """Something that can be told, with who said it and what qualifies it."""

    kind: str
    """`reason`, `warning`, `rule`, the type of a person's note, or `work`, which names a change."""
    text: str
    stated: bool = True
    """False if the text only tells what work the code was part of."""
    source: Source
    """Whose words they are."""
    name: str = ""
    """The subagent or document that it quotes, if it is one of those."""
    declared: bool = False
    """True for an agent's `Why` or `Dropped` line."""
    confidence: float = 0
    caveats: tuple[str, ...] = ()
    memory: str | None = None
    session: str = ""
    commit: str | None = None
    is_talk: bool = False
    """True if it is from an exchange that edited nothing, and so has nothing to commit."""
    author: str
    """The person whose conversation, note or commit it was."""
    corrected_by: str = ""
    """Who rewrote its memory's text, if that was someone else."""
    date: str
    line: int = 0
    """In an answer about some code, the first line that it is about."""
    symbol: str = ""
    """The innermost symbol at that line."""
    places: tuple[tuple[str, str], ...] = ()
    """The path and symbol of the code that a stored reason is for, as they were named then."""
    part_of: str = ""
    """The subject of a reason's commit, if the text does not say as much."""
    how: str = ""
    """For a warning or a rule, a `How`."""
    approach: tuple[str, ...] = ()
    """The phrases that name what a warning is about."""


def holds(told: Item | Memory) -> bool:
    """Return whether something that a resolver gave is true of its checkout, and not history."""
    return MILD.issuperset(told.caveats)


def precedence(item: Item) -> tuple[bool, bool, bool, bool, float]:
    """Return a key that is highest for a person's text, then a `Why` line, then a model's."""
    is_by_hand, is_by_model = item.source == "hand", item.source == "model"
    return item.stated, is_by_hand, item.declared, is_by_model, item.confidence


def caveat_labels(told: Item | Memory) -> list[str]:
    return [CAVEATS[caveat] for caveat in told.caveats]


def commit_label(item: Item) -> str:
    """Return an item's short commit id, or else why it has none."""
    return (item.commit or "")[:SHORT_COMMIT] or ("talk" if item.is_talk else "not committed")


def correction(item: Item) -> str:
    """Return who rewrote an item's text, if anyone. A warning keeps its first words."""
    return f"corrected by {item.corrected_by}" if item.corrected_by and not item.how else ""


def remarks(item: Item) -> list[str]:
    """Return what must be said of an item where there is no room for its byline."""
    whose = BY_A_MODEL if item.source == "model" else correction(item)
    return [*filter(None, [whose]), *caveat_labels(item)]


def item_of(memory: Memory, *, details: bool = False) -> Item:
    """Return a memory's own text as an item. Only a person's counts as a stated reason."""
    is_by_hand, is_by_model = memory.is_by_hand, memory.distiller.startswith("model:")
    return Item(
        kind=memory.type if memory.type != "exchange" else "reason" if is_by_hand else "work",
        text=f"{memory.exchange_core} {memory.specific_context if details else ''}".strip(),
        stated=is_by_hand,
        source="hand" if is_by_hand else "model" if is_by_model else "agent",
        confidence=float(is_by_hand),
        caveats=memory.caveats,
        memory=memory.id,
        session=memory.session,
        commit=next(iter(memory.commits), None),
        is_talk=memory.type == "exchange" and not (memory.commits or memory.files_touched),
        author=memory.author,
        corrected_by=memory.corrected_by,
        date=memory.created_at,
    )
