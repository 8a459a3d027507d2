"""The cache's tables. Any change here makes each clone rebuild its cache."""

from gitmem.cache import text, vectors

# Raise this when the same records should give other rows.
_DERIVATION = 1

_OWN = f"""
-- derivation {_DERIVATION}
CREATE TABLE stamps (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE records (
    id TEXT NOT NULL, key TEXT NOT NULL, local INTEGER NOT NULL, line BLOB, kind TEXT NOT NULL,
    other TEXT
);
CREATE INDEX ties ON records (other, id) WHERE other IS NOT NULL;
CREATE INDEX room_moves ON records (kind) WHERE kind = 'room';
CREATE INDEX records_by_id ON records (id);
CREATE INDEX records_by_key ON records (key);
CREATE TABLE unreadable (key TEXT NOT NULL, reason TEXT NOT NULL, newer INTEGER NOT NULL);
CREATE TABLE anchors (
    id TEXT NOT NULL, record INTEGER PRIMARY KEY, commit_id TEXT NOT NULL, path TEXT NOT NULL,
    symbol TEXT NOT NULL, at TEXT NOT NULL, basis TEXT NOT NULL, outdated INTEGER NOT NULL,
    scan_start TEXT
);
CREATE INDEX anchors_by_id ON anchors (id);
CREATE INDEX anchors_by_commit ON anchors (commit_id, path);
CREATE INDEX anchors_by_symbol ON anchors (path, symbol);
CREATE INDEX hand_anchors ON anchors (path) WHERE basis = 'hand';
CREATE INDEX anchors_by_time ON anchors (at);
CREATE INDEX anchors_by_scan_start ON anchors (scan_start);
CREATE TABLE postdated (id TEXT PRIMARY KEY, due TEXT NOT NULL);
CREATE INDEX postdated_by_due ON postdated (due);
CREATE TABLE memories (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL,
    session TEXT NOT NULL, harness TEXT NOT NULL, branch TEXT NOT NULL, author TEXT NOT NULL,
    created_at TEXT NOT NULL, local INTEGER NOT NULL, status TEXT NOT NULL,
    pinned INTEGER NOT NULL, body BLOB NOT NULL
);
CREATE INDEX memories_by_session ON memories (session);
CREATE INDEX memories_by_time ON memories (created_at);
CREATE INDEX pinned_memories ON memories (created_at) WHERE pinned;
CREATE TABLE facets (
    kind TEXT, value TEXT, number INTEGER, PRIMARY KEY (kind, value, number)
) WITHOUT ROWID;
CREATE INDEX facets_by_number ON facets (number)
"""

SCHEMA = ";\n".join(part.strip().removesuffix(";") for part in (_OWN, text.SCHEMA, vectors.SCHEMA))
