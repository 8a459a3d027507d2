"""Where a session stands, for any agent that takes it over."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict

from gitmem.model import Exchange, Handoff, Todo
from gitmem.talk import cues, paragraphs
from gitmem.talk.sentences import subject_terms
from gitmem.tell.item import BY_A_MODEL
from gitmem.tell.render import quoted
from gitmem.text.sentences import shorten
from gitmem.text.topic import sentences
from gitmem.workspace import Workspace

_MAX_EXCHANGES = 200
_MAX_TEXT = 400
_MAX_CONSTRAINTS = 6
_LONGEST_TYPED = 1200
"""A longer prompt is mostly pasted, so its sentences are not the user's own constraints."""


class Standing(Handoff, frozen=True, kw_only=True):
    by_model: bool = False
    """False if it is quoted: from the prompts, the agent's to-do list and the last errors."""
    last_request: str = ""
    last_reply: str = ""

    def parts(self) -> list[tuple[str, tuple[str, ...]]]:
        """Return the title and the entries of each part that has any."""
        parts = {
            f"Goal (in {BY_A_MODEL}, as is all below)" if self.by_model else "Goal": (self.goal,),
            "Constraints": self.constraints,
            "Left": self.left,
            "Last request": (self.last_request,),
            "Last reply": (self.last_reply,),
            "Last failed": self.failed,
            "Done": self.done,
        }
        return [(title, entries) for title, entries in parts.items() if any(entries)]

    def for_agent(self, most: int = 0) -> Iterator[str]:
        """Yield a line for each entry, quoted and cut to `most` characters."""
        for title, entries in self.parts():
            yield from (f"- {title}: {quoted(entry, most)}" for entry in entries)


def handoff(workspace: Workspace, session: str) -> Standing | None:
    """Return a model's hand-off if it read all the session as it stands, or else a quoted one.

    Only the clone that captured the session has one.
    """
    journal = workspace.journal
    ids = journal.exchanges_of(session)
    ids = ids[:1] + ids[1:][-_MAX_EXCHANGES:]
    memories = list(filter(None, map(workspace.cache.get, ids)))
    corrected = {memory.id for memory in memories if memory.is_by_hand}
    kept = (id for id in ids if id not in corrected and not journal.is_rewound(id))
    exchanges = list(filter(None, map(journal.exchange, kept)))
    if not exchanges:
        return None
    if not corrected and (read := journal.readings.handoff(session, exchanges[-1].ended_at)):
        return Standing(**asdict(read), by_model=True)
    said = [text for e in exchanges for text in (e.prompt, *e.steering) if subject_terms(text)]
    goal, *later = _short(said) or ("",)
    typed = (s for text in said if len(text) < _LONGEST_TYPED for s in sentences(text))
    limits = _short(s for s in typed if cues.has("constraint", s) and not s.endswith("?"))
    todos = _todos(exchanges)
    commits = [c for memory in memories for c in workspace.commits.each(memory.commits)]
    first, *rest = [each.text for each in paragraphs.of_chat("".join(said[:1]))] or [""]
    if commits and not first and all(len(text.split()) <= 3 for text in rest):
        goal = max(commits, key=lambda c: len(c.message)).subject  # The prompt was only a paste.
    done = [todo.text for todo in todos if todo.status == "completed"]
    left = [todo.text for todo in todos if todo.status not in ("completed", "cancelled", "deleted")]
    # Many agents keep no list. Then the files and their last words tell what is open.
    edited = {path for memory in memories if not memory.commits for path in memory.files_touched}
    if dirty := sorted(edited.intersection(workspace.repo.uncommitted_files() if edited else ())):
        left.append(f"Not committed: {', '.join(dirty)}")
    ending = "".join(exchanges[-1].replies[-1:]).split("\n\n")
    return Standing(
        last_reply=shorten(" ".join(" ".join(ending[-2:]).split()), _MAX_TEXT),
        goal=goal,
        last_request="".join(later[-1:]),
        constraints=limits[-_MAX_CONSTRAINTS:],
        done=_short([*done, *(f"Committed: {commit.subject}" for commit in commits)]),
        left=_short(left),
        failed=_short(exchanges[-1].errors[-1:]),
    )


def _todos(exchanges: Sequence[Exchange]) -> list[Todo]:
    """Return the agent's to-do list as it stands after all the changes to it."""
    entries: dict[str, Todo] = {}
    for change in (change for exchange in exchanges for change in exchange.todos):
        if not change.id:
            entries.clear()
        old = entries.get(change.id, change)
        entries[change.id] = Todo(change.id, change.text or old.text, change.status or old.status)
    return [todo for todo in entries.values() if todo.text]


def _short(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(shorten(" ".join(text.split()), _MAX_TEXT) for text in texts))
