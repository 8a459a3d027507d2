"""Narrowing a query to some memories."""

from msgspec import Struct
from msgspec.structs import replace

from gitmem.model import How, Status, iso_time, valid_utf8

_HAS_FACET = "memories.number IN (SELECT number FROM facets WHERE kind = '{}' AND ({}))"


class Filters(Struct, frozen=True, kw_only=True):
    """Conditions on memories. Each field that is set must hold."""

    file: str = ""
    """A file or a directory, relative to the top of the repository."""
    branch: str = ""
    author: str = ""
    """Any part of the name, in any case."""
    room: str = ""
    session: str = ""
    """The whole id. `find_session` gives it for what a user typed."""
    type: str = ""
    since: float | None = None
    until: float | None = None
    tag: str = ""
    pinned: bool = False
    warns: bool | How = False
    """True for only the memories that hold a warning, or else the kind that they must hold."""
    local: bool | None = None
    """True for only the memories that are not in the notes, False for only those that are."""
    statuses: tuple[Status, ...] = ("active",)
    """Any of these will do. Empty for all."""

    def with_former(self, as_of: float | None = None) -> "Filters":
        """Return filters that also let through memories that are no longer active.

        A superseded memory leads to its successor, and an archived one may have been active at the
        time `as_of`.
        """
        if as_of is None:
            return replace(self, statuses=(*self.statuses, "superseded"))
        until = as_of if self.until is None else min(as_of, self.until)
        return replace(self, statuses=("active", "superseded", "archived"), until=until)

    def where(self) -> tuple[str, list[str]]:
        """Return an SQL condition on the table `memories`, and its parameters."""
        terms: list[tuple[str, list[str]]] = []
        if self.file and self.file != ".":
            # "0" is the character after "/".
            under = _HAS_FACET.format("file", "value = ? OR (value > ? AND value < ?)")
            terms.append((under, [self.file, f"{self.file}/", f"{self.file}0"]))
        if self.branch:
            terms.append(("memories.branch = ?", [self.branch]))
        if self.author:
            terms.append(("instr(casefold(memories.author), ?)", [self.author.casefold()]))
        if self.room:
            terms.append((_HAS_FACET.format("room", "value = ?"), [self.room]))
        if self.session:
            terms.append(("memories.session = ?", [self.session]))
        if self.type:
            terms.append(("memories.type = ?", [self.type]))
        if self.since is not None:
            terms.append(("memories.created_at >= ?", [iso_time(self.since)]))
        if self.until is not None:
            terms.append(("memories.created_at <= ?", [iso_time(self.until)]))
        if self.tag:
            terms.append((_HAS_FACET.format("tag", "value = ?"), [self.tag]))
        if self.pinned:
            terms.append(("memories.pinned", []))
        if self.warns:
            how = "%" if self.warns is True else self.warns
            terms.append((_HAS_FACET.format("warning", "value LIKE ?"), [how]))
        if self.local is not None:
            terms.append(("memories.local = ?", [str(int(self.local))]))
        if self.statuses:
            marks = ", ".join("?" * len(self.statuses))
            terms.append((f"memories.status IN ({marks})", list(self.statuses)))
        condition = " AND ".join(term for term, _ in terms) or "1"
        return condition, [valid_utf8(value) for _, values in terms for value in values]
