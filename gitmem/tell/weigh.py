"""Putting reasons and warnings in order of weight, by how much of today's code rests on each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from gitmem.fingerprint import line_hashes
from gitmem.locate.target import version_at
from gitmem.model import Memory, grouped
from gitmem.store.records import Anchor
from gitmem.tell.item import Item, holds
from gitmem.tell.resolve import Resolver
from gitmem.text.file_roles import is_product_code
from gitmem.text.topic import code_names
from gitmem.text.words import share, terms
from gitmem.workspace import Workspace

# These were set by reading digests and summaries. Leaving a true item out costs little.
_MIN_CONFIDENCE, _MIN_FOR_TALK = 0.6, 0.75
_MIN_SURVIVING = 0.5
"""A reason stands while this share of its lines does."""
_RELATED = 0.25
"""A warning is about the code of a reason that has this share of its terms."""
_OVERRULED = 0.5
"""A text is in doubt if it has this share of the terms of an approach that was removed later."""
SIDE_WORK = terms("test lint doc debug trace diagnostic log progress")
"""The terms of work that checks, describes or reports what a product does: not its design."""
_CHAT = r"(?i)\b(?:i(?!\.e|/o)|you|your|me|my|please)\b|\?"


class Weighed(NamedTuple):
    item: Item
    weight: float
    path: str = ""
    """The file that has most of its code now."""


def is_source(path: str) -> bool:
    """Return whether a file is product code. One with no suffix is mostly a build script."""
    return "." in path.rpartition("/")[2] and is_product_code(path)


def _is_quoted(item: Item) -> bool:
    """Return whether an item is a passage of a conversation, which nobody gave as a reason."""
    return item.source in ("user", "agent") and not item.declared


def is_chat(item: Item) -> bool:
    """Return whether an item quotes words between the two who talked, which a third cannot use."""
    return _is_quoted(item) and bool(re.search(_CHAT, item.text))


def files_by_line(workspace: Workspace, commit: str, paths: Iterable[str]) -> dict[int, str]:
    """Return a file for the hash of each line in some files. Product code is preferred."""
    in_order = sorted(paths, key=lambda path: (is_source(path), path))
    files = (version_at(workspace, commit, path) for path in in_order)
    return {line: f.path for f in files if f and not f.is_binary for line in f.hashes}


def weigh(
    resolver: Resolver,
    memories: Iterable[Memory],
    code: Mapping[int, str],
    counts: Callable[[Anchor], bool],
    core: frozenset[str] = frozenset(),
) -> list[Weighed]:
    """Return the reasons and warnings of exchanges that still stand, the weightiest first.

    `code` is from `files_by_line`, `counts` picks anchors, and `core` terms add to a text's weight.
    """
    memories = list(memories)
    reasons = _reasons(resolver, memories, code, counts)
    of_session = grouped((reason.item.session, reason) for reason in reasons)
    warnings = [w for m in memories for w in resolver.warnings(m) if w.kind == "warning"]
    found, rivals = [], Counter[Weighed]()
    for warning in warnings:
        words = terms(warning.text)
        near = {r: share(words, terms(r.item.text)) for r in of_session[warning.session]}
        nearest = max(near, key=near.__getitem__, default=None)
        if nearest is None or near[nearest] < _RELATED:
            found.append(Weighed(warning, 0))
        elif nearest.weight:  # Or else what was done in its place is gone too.
            found.append(Weighed(warning, nearest.weight * near[nearest], nearest.path))
            rivals[nearest] += 1
    # A choice that had alternatives is more of a decision than one that had none.
    found += (r._replace(weight=r.weight * (1 + rivals[r]) ** 0.5) for r in reasons if r.weight)
    removed = [(w, terms(" ".join(w.approach[:1]))) for w in warnings if w.how == "removed"]

    def stands(item: Item) -> bool:
        later = (words for warning, words in removed if warning.date > item.date)
        return not (is_chat(item) or any(share(w, terms(item.text)) >= _OVERRULED for w in later))

    # Tests, documents and settings count only where there is nothing else.
    has_product = any(is_source(each.path) for each in found)
    kept = (each for each in found if is_source(each.path) or not (has_product and each.path))
    standing = (_adjusted(each, core) for each in kept if holds(each.item) and stands(each.item))
    return sorted(standing, key=lambda each: -each.weight)


def _adjusted(each: Weighed, core: frozenset[str]) -> Weighed:
    """Weigh a text more for core terms, and less for names of code, side work and mere talk."""
    item = each.item
    is_side = bool(SIDE_WORK & terms(f"{item.text} {item.part_of} {each.path}"))
    details = len(code_names(item.text)) / 2 + 4 * is_side + 2 * _is_quoted(item)
    central = (1 + share(terms(item.text), core)) ** 4
    return each._replace(weight=each.weight * central / (1 + details))


def _reasons(
    resolver: Resolver,
    memories: Iterable[Memory],
    code: Mapping[int, str],
    counts: Callable[[Anchor], bool],
) -> list[Weighed]:
    """Weigh each stated reason. One whose code is mostly gone weighs nothing."""
    items: dict[str, tuple[tuple[bool, int], Item]] = {}
    written: dict[str, set[int]] = defaultdict(set)
    growth: dict[str, list[float]] = defaultdict(list)
    for memory in memories:
        for blob, anchor in resolver.anchors(memory):
            told = resolver.on_anchor(memory, anchor) if counts(anchor) else []
            lines = resolver.workspace.repo.objects.lines(blob) if told else []
            for item, spans in told:
                if item.confidence < (_MIN_FOR_TALK if _is_quoted(item) else _MIN_CONFIDENCE):
                    continue
                own = line_hashes(line for first, last in spans for line in lines[first - 1 : last])
                # It is told as of the place that has the most of its product code.
                size = is_source(anchor.path), sum(line in code for line in own)
                if item.text not in items or size > items[item.text][0]:
                    items[item.text] = size, item
                written[item.text] |= own
                new = len(anchor.added) / max(len(anchor.added) + len(anchor.removed), 1)
                growth[item.text] += [new] * len(own)
    found = []
    for text, ((was_source, _), item) in items.items():
        files = Counter(code[line] for line in written[text] if line in code)
        alike = [path for path in sorted(files) if is_source(path) == was_source]
        path = max(alike, key=files.__getitem__, default="")
        surviving = files.total() / max(len(written[text]), 1)
        # A chore replaces as many lines as it writes, and spreads them thinly over many files.
        novelty = sum(growth[text]) / max(len(growth[text]), 1)
        weight = files[path] * surviving * novelty**3 * item.confidence
        found.append(Weighed(item, weight if surviving >= _MIN_SURVIVING else 0, path))
    return found
