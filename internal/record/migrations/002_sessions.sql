CREATE TABLE sessions (
    source   INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    scope    INTEGER NOT NULL,
    name     TEXT NOT NULL,
    format   TEXT NOT NULL,
    length   INTEGER NOT NULL DEFAULT 0, -- the position of the next turn
    items    INTEGER NOT NULL DEFAULT 0, -- the position of the next item
    revision INTEGER NOT NULL DEFAULT 0, -- rises with every change but an append
    earliest INTEGER NOT NULL, -- of its turns' times
    latest   INTEGER NOT NULL,
    updated  INTEGER NOT NULL,
    UNIQUE (scope, name)
) STRICT;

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
    UNIQUE (source, position)
) STRICT;

-- A turn is searched as one item or, if it is long, as several.
CREATE TABLE turn_parts (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    turn INTEGER NOT NULL REFERENCES turns,
    part INTEGER NOT NULL
) STRICT;
CREATE INDEX turn_parts_by_turn ON turn_parts (turn);

CREATE TRIGGER turn_deleted BEFORE DELETE ON turns BEGIN
    DELETE FROM items WHERE id IN (SELECT item FROM turn_parts WHERE turn = old.id);
    UPDATE meta SET value = value + 1 WHERE key = 'deletions';
END;

-- The appends that carried a request id, so that a retry gets the same answer.
CREATE TABLE appends (
    source   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    request  TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (source, request)
) STRICT, WITHOUT ROWID;
