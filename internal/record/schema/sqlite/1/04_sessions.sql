CREATE TABLE sessions (
    source      INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    scope       INTEGER NOT NULL,
    name        TEXT NOT NULL,
    format      TEXT NOT NULL,
    length      INTEGER NOT NULL DEFAULT 0, -- the position of the next turn
    items       INTEGER NOT NULL DEFAULT 0, -- the position of the next item
    revision    INTEGER NOT NULL DEFAULT 0, -- rises with every change but an append
    earliest    INTEGER NOT NULL, -- of its turns' times
    latest      INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    parent      INTEGER, -- the session that it is a fork of
    extracted   INTEGER NOT NULL DEFAULT 0, -- the position of the first turn not yet read for facts
    pin_version INTEGER NOT NULL DEFAULT 0, -- rises with a change of pins, which leaves all handles true
    UNIQUE (scope, name)
) STRICT;
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX sessions_unread ON sessions (source) WHERE extracted < length;

-- A fork holds copies of its parent's turns. They have no items, so that nothing
-- is found twice, and each goes with the turn that was first appended.
CREATE TABLE turns (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    source   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    zone     INTEGER NOT NULL, -- seconds east of UTC, since a turn is dated where it was said
    role     TEXT NOT NULL,
    name     TEXT NOT NULL,
    pinned   INTEGER NOT NULL,
    message  TEXT NOT NULL, -- the provider's JSON, whole
    origin   INTEGER REFERENCES turns ON DELETE CASCADE, -- of a copy
    UNIQUE (source, position)
) STRICT;
CREATE INDEX turns_by_origin ON turns (origin) WHERE origin IS NOT NULL;

-- A turn is searched as one item or, if it is long, as several.
CREATE TABLE turn_parts (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    turn INTEGER NOT NULL REFERENCES turns,
    part INTEGER NOT NULL
) STRICT;
CREATE INDEX turn_parts_by_turn ON turn_parts (turn);

CREATE TRIGGER turn_deleted BEFORE DELETE ON turns BEGIN
    DELETE FROM items WHERE id IN (SELECT item FROM turn_parts WHERE turn = old.id);
    UPDATE deletions SET made = made + 1;
END;

-- The appends that carried a request id, so that a retry gets the same answer.
CREATE TABLE appends (
    source   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    request  TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (source, request)
) STRICT, WITHOUT ROWID;

-- A trigger does not fire itself, so this one reaches every generation at once.
CREATE TRIGGER session_takes_forks AFTER DELETE ON sessions BEGIN
    DELETE FROM sources WHERE id IN (
        WITH RECURSIVE forks (source) AS (
            SELECT source FROM sessions WHERE parent = old.source
            UNION ALL
            SELECT s.source FROM forks f CROSS JOIN sessions s ON s.parent = f.source)
        SELECT source FROM forks);
END;

CREATE TRIGGER copy_deleted AFTER DELETE ON turns WHEN old.origin IS NOT NULL BEGIN
    UPDATE sessions SET revision = revision + 1 WHERE source = old.source;
END;
