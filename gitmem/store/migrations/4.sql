-- The account of sharing: see outbox.py. A memory with no row in `sharing` never leaves,
-- which is what the private memories of older journals need.
CREATE TABLE sharing (id TEXT PRIMARY KEY, allowed INTEGER NOT NULL, branch TEXT NOT NULL);
CREATE TABLE verdicts (id TEXT, sentence TEXT, wording TEXT NOT NULL, PRIMARY KEY (id, sentence));
CREATE TABLE copies (
    id TEXT, key TEXT, checksum INTEGER, unsent_commit TEXT NOT NULL,
    PRIMARY KEY (id, key, checksum)
);
CREATE TABLE holds (
    id TEXT, cause TEXT, subject TEXT, sentence TEXT, PRIMARY KEY (id, cause, subject, sentence)
);
CREATE TABLE published (revision INTEGER NOT NULL, policy TEXT NOT NULL, refs TEXT NOT NULL);
