"""Checking a model's answers against their sessions, and storing what passes."""

import re
from collections.abc import Container

from msgspec.structs import replace

from gitmem.curate import events
from gitmem.curate.findings import FoundStatement
from gitmem.curate.proposals import Statements, proposal_of
from gitmem.model import ENTITY_KINDS, MAX_REASON, MAX_WARNING, Dropped, Handoff, Room, iso_time
from gitmem.reader.answer import Answer, Approach, Note, Rule, Summary
from gitmem.reader.changes import Changes, claims
from gitmem.reader.earlier import Earlier
from gitmem.reader.evidence import Evidence, letters
from gitmem.reader.models.provider import ModelError
from gitmem.reader.session import LABEL, Sessions, Turn
from gitmem.store.readings import Quote, Reading
from gitmem.store.records import Event, KeyedRecord, MemoryRecord, Revise, Supersede
from gitmem.text.sentences import finish, shorten
from gitmem.text.words import slug

RELATIONS = ("uses", "replaces", "causes", "fixes", "requires", "prevents", "part_of", "is")
_HOWS = ("declined", "deferred", "failed", "removed")
_NOTE_TYPES = ("decision", "gotcha", "runbook")
# What is kept of an answer. The lengths leave some slack over what the instructions ask for.
_MAX_TEXT, _MAX_PHRASE, _MAX_NAME = 400, 180, 60
_MAX_TOPICS, _MAX_LISTED, _MAX_WARNINGS, _MAX_IN_HANDOFF = 2, 5, 24, 12


class Findings:
    """Gathers the records that follow from the model `name`'s answers, in `workspace.writing`."""

    def __init__(self, sessions: Sessions, name: str) -> None:
        self._workspace = workspace = sessions.workspace
        self._changes, self._earlier = Changes(sessions), Earlier(workspace)
        self._statements = Statements(workspace.cache.statements())
        self._memories: dict[str, MemoryRecord] = {}
        self._revisions: dict[str, Revise] = {}
        self._others: list[Event | KeyedRecord] = []
        self._quotes: list[Quote] = []
        self._read: dict[str, Reading] = {}
        self._handoffs: list[tuple[str, float, Handoff]] = []
        self._name = name
        self.discarded = 0
        """How many items had no support in their sessions."""

    def add(self, answer: Answer, session: list[Turn], read: dict[str, Reading]) -> None:
        """Take what the model said of the turns in `read`. Raise if nothing is founded."""
        evidence = Evidence(session, [turn for turn in session if turn.id in read])
        quotes = answer.quotes()
        unfounded = sum(not evidence.source(quote) for quote in quotes)
        if quotes and unfounded == len(quotes):
            raise ModelError("none of the answer's quotes is in the session")
        self.discarded += unfounded
        quoted = len(self._quotes)
        for turn in evidence.turns:
            if quotes and turn.memory and turn.memory.dropped:
                self._revise(turn, dropped=self._warnings_of(turn, without=read))
        for summary in answer.turns:
            self._add_summary(summary, evidence)
        self._add_reasons(answer, evidence)
        warnings: list[Approach | Rule] = [*answer.dropped, *answer.rules]
        for warning in warnings:
            self._add_warning(warning, evidence)
        self._add_endings(answer, evidence)
        for note in answer.notes[:_MAX_LISTED]:
            self._add_proposal(note, evidence)

        self._mark_private(answer, evidence, session, self._quotes[quoted:])
        # An unknown turn may have been forgotten since, and the hand-off may tell of it.
        if answer.handoff and all(evidence.turn(summary.turn) for summary in answer.turns):
            last = evidence.turns[-1].exchange
            self._handoffs.append((last.session, last.ended_at, self._handoff(answer.handoff)))
        self._read |= read

    def write(self) -> list[str]:
        """Store everything, and return the ids of the memories that have a new summary."""
        journal = self._workspace.journal
        with journal.transaction():  # First, since what may leave depends on where it was said.
            journal.readings.add_quotes(self._quotes)
        memories = (KeyedRecord("", record) for record in self._memories.values())
        events.append(self._workspace, [*memories, *self._revisions.values(), *self._others])
        with journal.transaction():
            for id, reading in self._read.items():
                journal.readings.mark_read(id, reading)
            for handoff in self._handoffs:
                journal.readings.put_handoff(*handoff)
        return [id for id, revision in self._revisions.items() if revision.exchange_core]

    def _add_summary(self, item: Summary, evidence: Evidence) -> None:
        turn, source = evidence.turn(item.turn), evidence.source(item.quote, near=item.turn)
        core = self._clean(item.summary)
        if not (turn and source and core and turn in evidence.turns):
            return
        topics = [self._clean(topic, _MAX_NAME) for topic in item.topics[:_MAX_TOPICS]]
        rooms = [Room("concept", slug(topic), topic) for topic in topics if slug(topic)]
        rooms += (r for r in (turn.memory.rooms if turn.memory else ()) if r.room_type != "concept")
        facts = ([self._clean(part, _MAX_NAME) for part in fact] for fact in item.facts)
        whole = (fact for fact in facts if len(fact) == 3 and all(fact))
        triples = ((one, verb, other) for one, verb, other in whole if verb in RELATIONS)
        # A name is no paraphrase: unless the session has it as it is, the model made it up.
        entities = (
            (self._clean(pair[0], _MAX_NAME), pair[1].lower())
            for pair in item.entities
            if len(pair) == 2 and pair[1].lower() in ENTITY_KINDS and evidence.names(pair[0])
        )
        self._revise(
            turn,
            exchange_core=core,
            specific_context=self._clean(item.details),
            rooms=tuple({room.room_key: room for room in rooms}.values()),
            facts=tuple(dict.fromkeys(triples))[:_MAX_LISTED] or None,
            entities=tuple(dict.fromkeys(entities))[:_MAX_LISTED] or None,
        )
        self._ensure_memory(turn, core)
        self._cite(turn.id, core, source, item.quote)

    def _add_reasons(self, answer: Answer, evidence: Evidence) -> None:
        claimed = [
            claim
            for item in answer.reasons
            if (source := evidence.source(item.quote))
            and (text := self._clean(item.why, MAX_REASON))
            for claim in claims(item.changes, text, source, item.quote)
        ]
        by_text = {claim.text: claim for claim in claimed}
        for turn in filter(_may_revise, evidence.turns):
            for blob, anchor in self._changes.explained(turn, claimed):
                self._others.append(KeyedRecord(blob, anchor))
                for claim in filter(None, (by_text.get(r.text) for r in anchor.reasons)):
                    self._cite(turn.id, claim.text, claim.source, claim.quote)

    def _add_warning(self, item: Approach | Rule, evidence: Evidence) -> None:
        if isinstance(item, Rule):
            source = evidence.source(item.quote, near=item.turn, by_user=True)
            approach = self._clean(item.rule)
            warning = Dropped(text=approach, how="rule", approach=(approach,), source="model")
        else:
            how = letters(item.how)
            source = evidence.source(item.quote, near=item.turn) if how in _HOWS else None
            approach = self._clean(item.approach, _MAX_PHRASE)
            warning = Dropped(
                text=self._clean(f"{finish(approach)} {item.why}", MAX_WARNING),
                how=how,
                approach=(approach,),
                source="model",
                asks=tuple(self._clean(ask, _MAX_PHRASE) for ask in item.asks[:_MAX_LISTED]),
            )
        if not (source and approach):
            return
        home = evidence.home(evidence.turn(item.turn) or source, letters(item.commit)[:LABEL])
        others = self._warnings_of(home)
        if len(others) < _MAX_WARNINGS and all(warning.text != other.text for other in others):
            self._revise(home, dropped=(*others, warning))
            self._ensure_memory(home, warning.text)
            self._cite(home.id, warning.text, source, item.quote)

    def _add_endings(self, answer: Answer, evidence: Evidence) -> None:
        for item in answer.ended:
            earlier = self._earlier.find(item.earlier, evidence.turns[0].exchange.started_at)
            if earlier and earlier.warning:
                source = evidence.source(item.quote, by_user=earlier.warning.how == "rule")
                if source and (source.memory or source.id in self._memories):
                    ends = ((earlier.warning.digest, source.id),)
                    self._others.append(Revise(id=earlier.memory.id, at=events.NOW, ends=ends))

    def _add_proposal(self, item: Note, evidence: Evidence) -> None:
        """Put a note in the inbox. It supersedes a decision only once a person approves it."""
        source, text = evidence.source(item.quote), self._clean(item.text)
        if not (source and text and letters(item.type) in _NOTE_TYPES) or source.exchange.author:
            return
        found = FoundStatement(letters(item.type), text, self._clean(item.quote))
        proposal = proposal_of(self._workspace, source.exchange, found, self._name)
        id, session = proposal.id, proposal.session
        earlier = item.replaces and self._earlier.find(item.replaces, source.exchange.started_at)
        # What replaces a decision is often worded much like it.
        is_known = not earlier and self._statements.has_like(text, session)
        if is_known or id in self._memories or self._workspace.cache.records(id):
            return
        self._statements.add(text, session)
        self._memories[id] = proposal
        if earlier and not earlier.warning:
            self._others.append(Supersede(id=id, at=events.NOW, other=earlier.memory.id))

    def _mark_private(
        self, answer: Answer, evidence: Evidence, session: list[Turn], quotes: list[Quote]
    ) -> None:
        """Mark the turns that the answer calls private, and those whose new texts quote one."""
        marked = {turn.id for turn in session if turn.memory and turn.memory.confidential}
        private = marked | {turn.id for turn in map(evidence.turn, answer.private) if turn}
        private |= {quote.memory for quote in quotes if quote.exchange in private}
        for turn in session:
            if turn.id in private - marked and (turn.memory or turn.id in self._memories):
                # An event of its own, as replay skips a model's revisions after a person's.
                self._others.insert(0, Revise(id=turn.id, at=events.NOW, confidential=True))

    def _warnings_of(self, turn: Turn, without: Container[str] = ()) -> tuple[Dropped, ...]:
        """Return a turn's warnings by a model, less those that rest on the turns in `without`."""
        revision = self._revisions.get(turn.id)
        stored = turn.memory.dropped if turn.memory else ()
        found = revision.dropped if revision and revision.dropped is not None else stored
        quotes = self._workspace.journal.readings.quotes_of(turn.id)
        return tuple(
            replace(warning, ended_by="")
            for warning in found
            if warning.source == "model"
            and not ((quote := quotes.get(warning.text)) and quote.exchange in without)
        )

    def _revise(self, turn: Turn, **fields: object) -> None:
        if _may_revise(turn):
            blank = Revise(id=turn.id, at=events.NOW, distiller=self._name)
            self._revisions[turn.id] = replace(self._revisions.get(turn.id, blank), **fields)

    def _ensure_memory(self, turn: Turn, text: str) -> None:
        """Give a memory to a turn that looked like a chore."""
        if turn.memory or turn.id in self._memories:
            return
        exchange = turn.exchange
        self._memories[turn.id] = MemoryRecord(
            id=exchange.id,
            type="exchange",
            exchange_core=text,
            session=exchange.session,
            harness=exchange.harness,
            branch=exchange.branch,
            author=exchange.author or self._workspace.redactor.text(self._workspace.author),
            created_at=iso_time(exchange.started_at),
            distiller=self._name,
        )

    def _cite(self, memory: str, text: str, source: Turn, quote: str) -> None:
        self._quotes.append(Quote(memory, text, source.id, self._clean(quote)))

    def _handoff(self, given: Handoff) -> Handoff:
        lists = {
            name: tuple(map(self._clean, getattr(given, name)[:_MAX_IN_HANDOFF]))
            for name in ("constraints", "done", "left", "failed")
        }
        return Handoff(goal=self._clean(given.goal), **lists)

    def _clean(self, text: str, longest: int = _MAX_TEXT) -> str:
        """Return a model's text as one printable line, redacted and no longer than it may be."""
        line = "".join(filter(str.isprintable, re.sub(r"\s+", " ", text[: 10 * longest]))).strip()
        return shorten(self._workspace.redactor.text(line), longest)


def _may_revise(turn: Turn) -> bool:
    """Return whether a model may write for a turn: no person has."""
    return not (turn.memory and turn.memory.is_by_hand)
