-- What a model's reading leaves here: see readings.py.
CREATE TABLE readings (exchange TEXT PRIMARY KEY, ended_at REAL NOT NULL, paths BLOB NOT NULL);
CREATE TABLE quotes (
    memory TEXT, text TEXT, exchange TEXT NOT NULL, quote TEXT NOT NULL, PRIMARY KEY (memory, text)
);
CREATE INDEX quotes_by_exchange ON quotes (exchange);
CREATE TABLE handoffs (session TEXT PRIMARY KEY, until REAL NOT NULL, body BLOB NOT NULL);
