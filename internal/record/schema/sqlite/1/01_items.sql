-- AUTOINCREMENT throughout: an id is never reused, so a stale reference can
-- only miss. Times are microseconds since 1970.

-- One row. `id` tells this record from others, so that no index of another is
-- trusted. `epoch` is new in a backup, whose future may reuse ids.
CREATE TABLE meta (
    id         TEXT NOT NULL,
    epoch      TEXT NOT NULL,
    handle_key BLOB NOT NULL
) STRICT;

-- One row: how many deletions there have been, and how many have left the disk.
CREATE TABLE deletions (
    made     INTEGER NOT NULL,
    scrubbed INTEGER NOT NULL
) STRICT;
INSERT INTO deletions VALUES (0, 0);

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

-- An item's length in terms, and their sums, for a keyword index that cannot add
-- them up itself.
CREATE TABLE lengths (
    item  INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    scope INTEGER NOT NULL,
    terms INTEGER NOT NULL
) STRICT;

CREATE TABLE totals (
    scope INTEGER PRIMARY KEY REFERENCES scopes ON DELETE CASCADE,
    items INTEGER NOT NULL,
    terms INTEGER NOT NULL
) STRICT;

CREATE TRIGGER length_added AFTER INSERT ON lengths BEGIN
    INSERT INTO totals VALUES (new.scope, 1, new.terms)
    ON CONFLICT DO UPDATE SET items = items + 1, terms = terms + new.terms;
END;

CREATE TRIGGER length_deleted AFTER DELETE ON lengths BEGIN
    UPDATE totals SET items = items - 1, terms = terms - old.terms WHERE scope = old.scope;
END;

CREATE TRIGGER scope_deleted AFTER DELETE ON scopes BEGIN
    UPDATE deletions SET made = made + 1;
END;

CREATE TRIGGER source_deleted AFTER DELETE ON sources BEGIN
    UPDATE deletions SET made = made + 1;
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
    UPDATE deletions SET made = made + 1;
END;

CREATE TRIGGER item_embedded AFTER INSERT ON vectors BEGIN
    INSERT INTO log (tenant, op, scope, item, source, position)
    SELECT s.tenant, 3, i.scope, i.id, i.source, i.position
    FROM items i JOIN scopes s ON s.id = i.scope WHERE i.id = new.item;
END;
