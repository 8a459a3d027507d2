-- Conversations, their edits, and the records that this clone wrote.
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(8))));
CREATE TABLE worktrees (path BLOB PRIMARY KEY);
CREATE TABLE transcripts (
    harness TEXT, location BLOB, folder BLOB NOT NULL, stamp TEXT NOT NULL,
    cursor TEXT NOT NULL, skipped INTEGER NOT NULL, exchanges INTEGER NOT NULL,
    deferred INTEGER NOT NULL, PRIMARY KEY (harness, location)
);
CREATE TABLE exchanges (
    id TEXT PRIMARY KEY, session TEXT NOT NULL, started_at REAL NOT NULL,
    ended_at REAL NOT NULL, checksum INTEGER NOT NULL, is_talk INTEGER NOT NULL,
    pending INTEGER NOT NULL, body BLOB NOT NULL
);
CREATE INDEX exchanges_by_session ON exchanges (session, started_at);
CREATE INDEX pending_exchanges ON exchanges (started_at) WHERE pending;
CREATE TABLE edits (
    exchange TEXT NOT NULL, path TEXT NOT NULL, at REAL NOT NULL, body BLOB NOT NULL
);
CREATE INDEX edits_by_exchange ON edits (exchange);
CREATE INDEX edits_by_path ON edits (path, at);
CREATE INDEX edits_by_time ON edits (at, path);
CREATE TABLE commit_calls (exchange TEXT NOT NULL, at REAL NOT NULL, body BLOB NOT NULL);
CREATE INDEX commit_calls_by_exchange ON commit_calls (exchange);
CREATE INDEX commit_calls_by_time ON commit_calls (at);
CREATE TABLE records (id TEXT, key TEXT, line BLOB, PRIMARY KEY (id, key, line));
CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE);
CREATE TABLE uses (id TEXT PRIMARY KEY, count INTEGER NOT NULL, last_at REAL NOT NULL);
