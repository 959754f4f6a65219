-- `salience` is in thousandths. It is 0 but for a sentence of the user's own that was
-- noticed in a turn.
ALTER TABLE facts ADD COLUMN metadata TEXT NOT NULL DEFAULT '';
ALTER TABLE facts ADD COLUMN salience INTEGER NOT NULL DEFAULT 0;
CREATE INDEX facts_by_salience ON facts (scope, salience);

-- Seconds east of UTC, as for a turn.
ALTER TABLE statements ADD COLUMN zone INTEGER NOT NULL DEFAULT 0;

-- A statement, with its quote, can go while its fact stays.
CREATE TRIGGER statement_deleted AFTER DELETE ON statements BEGIN
    UPDATE deletions SET made = made + 1;
END;

-- The position of the first turn not yet read for lasting sentences.
ALTER TABLE sessions ADD COLUMN noticed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_unnoticed ON sessions (scope) WHERE noticed < length;
CREATE INDEX sessions_by_time ON sessions (scope, latest);

-- What is slow to compute from an embedding model, and depends on nothing that is stored.
CREATE TABLE model_cache (
    space TEXT NOT NULL,
    name  TEXT NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (space, name)
) STRICT;
