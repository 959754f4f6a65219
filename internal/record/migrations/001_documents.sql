-- AUTOINCREMENT throughout: an id is never reused, so a stale reference can
-- only miss. Times are microseconds since 1970.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;

-- `id` tells this record from others, so that no index of another is trusted.
-- `deletions` counts them, and `scrubbed` is how many have left the disk.
INSERT INTO meta VALUES ('id', lower(hex(randomblob(16)))), ('deletions', 0), ('scrubbed', 0);

CREATE TABLE scopes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL,
    kind   TEXT NOT NULL CHECK (kind IN ('collection', 'user')),
    name   TEXT NOT NULL,
    UNIQUE (tenant, kind, name)
) STRICT;

-- A source is a document, a session or a fact. All that is derived from one
-- refers to this row, and goes when it goes. Sources are deleted before their
-- scope, whose tenant the log needs.
CREATE TABLE sources (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL REFERENCES scopes
) STRICT;
CREATE INDEX sources_by_scope ON sources (scope);

-- An item is what search finds. It is never updated, only added and deleted.
CREATE TABLE items (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope    INTEGER NOT NULL,
    source   INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    heading  TEXT NOT NULL, -- searched and embedded with the text
    tags     TEXT NOT NULL, -- searched, not embedded
    names    TEXT NOT NULL, -- the symbols it defines, one to a line
    lead     TEXT NOT NULL, -- the white space between the item before and this one
    text     TEXT NOT NULL,
    UNIQUE (source, position)
) STRICT;
CREATE INDEX items_by_scope ON items (scope, id, source, position);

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
    trail      TEXT NOT NULL -- a JSON list
) STRICT;

-- A space names the model that made a vector. Spaces are never mixed.
CREATE TABLE spaces (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE vectors (
    item  INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    space INTEGER NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (item, space)
) STRICT, WITHOUT ROWID;

-- A receipt holds references, never text. It goes with any source that it names.
CREATE TABLE receipts (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant  TEXT NOT NULL,
    user    TEXT NOT NULL,
    name    TEXT NOT NULL UNIQUE,
    created INTEGER NOT NULL,
    body    BLOB NOT NULL -- a winnow.v1.Receipt
) STRICT;
CREATE INDEX receipts_by_user ON receipts (tenant, user);
CREATE INDEX receipts_by_age ON receipts (created);

CREATE TABLE receipt_sources (
    source  INTEGER NOT NULL REFERENCES sources,
    receipt INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE,
    PRIMARY KEY (source, receipt)
) STRICT, WITHOUT ROWID;
CREATE INDEX receipt_sources_by_receipt ON receipt_sources (receipt);

CREATE TRIGGER source_deleted BEFORE DELETE ON sources BEGIN
    DELETE FROM receipts WHERE id IN (SELECT receipt FROM receipt_sources WHERE source = old.id);
    UPDATE meta SET value = value + 1 WHERE key = 'deletions';
END;

-- The log is written by triggers, so no write or cascade can leave it out.
-- SQLite has one writer at a time, so `seq` rises in commit order.
CREATE TABLE log (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant   TEXT NOT NULL,
    op       INTEGER NOT NULL, -- follow.Op
    scope    INTEGER NOT NULL,
    item     INTEGER NOT NULL,
    source   INTEGER NOT NULL,
    position INTEGER NOT NULL
) STRICT;
CREATE INDEX log_by_tenant ON log (tenant);

CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
    INSERT INTO log (tenant, op, scope, item, source, position)
    VALUES ((SELECT tenant FROM scopes WHERE id = new.scope), 1, new.scope, new.id, new.source, new.position);
END;

CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
    INSERT INTO log (tenant, op, scope, item, source, position)
    VALUES ((SELECT tenant FROM scopes WHERE id = old.scope), 2, old.scope, old.id, old.source, old.position);
    UPDATE meta SET value = value + 1 WHERE key = 'deletions';
END;

CREATE TRIGGER item_embedded AFTER INSERT ON vectors BEGIN
    INSERT INTO log (tenant, op, scope, item, source, position)
    SELECT s.tenant, 3, i.scope, i.id, i.source, i.position
    FROM items i JOIN scopes s ON s.id = i.scope WHERE i.id = new.item;
END;
