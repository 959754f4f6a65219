-- A document's text is its items' leads and texts in order, then `tail`. So it
-- is stored once, and a hit is read without the rest of its document.
CREATE TABLE documents (
    source    INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    scope     INTEGER NOT NULL,
    root      TEXT NOT NULL,
    path      TEXT NOT NULL,
    name      TEXT NOT NULL AS (CASE root WHEN '' THEN path ELSE rtrim(root, '/') || '/' || path END),
    title     TEXT NOT NULL,
    metadata  TEXT NOT NULL, -- a JSON object
    digest    BLOB NOT NULL, -- SHA-256 of the bytes that it was made from
    encoding  TEXT NOT NULL,
    extractor TEXT NOT NULL,
    chunker   TEXT NOT NULL,
    chunks    INTEGER NOT NULL,
    updated   INTEGER NOT NULL,
    tail      TEXT NOT NULL,
    UNIQUE (scope, root, path)
) STRICT;
CREATE INDEX documents_by_name ON documents (scope, name);
CREATE INDEX documents_by_scope ON documents (scope);

CREATE TABLE chunks (
    item       INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    start      INTEGER NOT NULL, -- in bytes of the document's text
    first_line INTEGER NOT NULL,
    last_line  INTEGER NOT NULL,
    trail      TEXT NOT NULL, -- a JSON list
    unit       TEXT NOT NULL, -- "page", "slide" and so on, or empty if the lines are the file's own
    first_unit INTEGER NOT NULL,
    last_unit  INTEGER NOT NULL,
    first_row  INTEGER NOT NULL, -- of a sheet
    last_row   INTEGER NOT NULL
) STRICT;
