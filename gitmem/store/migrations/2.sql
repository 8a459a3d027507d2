-- Sessions that worked in other folders, and lines that a pull may bring.
CREATE TABLE placements (session TEXT, root BLOB, at REAL, PRIMARY KEY (session, root));
CREATE TABLE awaited (
    line INTEGER, harness TEXT, location BLOB, at REAL NOT NULL,
    PRIMARY KEY (line, harness, location)
) WITHOUT ROWID;
