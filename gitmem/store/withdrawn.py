"""Keeping what a tombstone takes out of the notes, for the conversations that this clone holds.

The records wait in the journal, void, beside a copy of their tombstone. `ingest/erasure.py`
then erases them or makes them a private memory, by whose tombstone it is.
"""

from collections.abc import Sequence

from gitmem.git.notes import Note
from gitmem.store.journal import Journal
from gitmem.store.records import Forget, KeyedRecord, readable


def keep_withdrawn(journal: Journal, withdrawn: Sequence[KeyedRecord], shared: Note) -> None:
    """Copy the records of our own exchanges to the journal. `shared` holds their tombstones."""
    own = set(filter(journal.has_exchange, {record.id for _, record in withdrawn}))
    if own:
        stones = (
            KeyedRecord("", record) for record in readable(shared) if isinstance(record, Forget)
        )
        journal.add_records(filed for filed in (*withdrawn, *stones) if filed.record.id in own)
