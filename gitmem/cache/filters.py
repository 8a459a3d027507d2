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
        how = "%" if self.warns is True else self.warns or ""
        # Each condition with its parameter. An empty parameter leaves the condition out.
        single = {
            "memories.branch = ?": self.branch,
            "instr(casefold(memories.author), ?)": self.author.casefold(),
            _HAS_FACET.format("room", "value = ?"): self.room,
            "memories.session = ?": self.session,
            "memories.type = ?": self.type,
            "memories.created_at >= ?": "" if self.since is None else iso_time(self.since),
            "memories.created_at <= ?": "" if self.until is None else iso_time(self.until),
            _HAS_FACET.format("tag", "value = ?"): self.tag,
            _HAS_FACET.format("warning", "value LIKE ?"): how,
            "memories.local = ?": "" if self.local is None else str(int(self.local)),
        }
        terms = {term: [value] for term, value in single.items() if value}
        if (path := self.file) not in ("", "."):
            # "0" is the character after "/".
            under = _HAS_FACET.format("file", "value = ? OR (value > ? AND value < ?)")
            terms[under] = [path, f"{path}/", f"{path}0"]
        if self.pinned:
            terms["memories.pinned"] = []
        if self.statuses:
            terms[f"memories.status IN ({', '.join('?' * len(self.statuses))})"] = [*self.statuses]
        return " AND ".join(terms) or "1", [valid_utf8(v) for each in terms.values() for v in each]
