-- A fact is a source with one item. `subject` and `gist` are what its key and its
-- text are compared by.
CREATE TABLE facts (
    source  INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    scope   INTEGER NOT NULL,
    key     TEXT NOT NULL,
    subject TEXT NOT NULL,
    gist    BLOB NOT NULL, -- a digest
    pinned  INTEGER NOT NULL,
    expires INTEGER,
    UNIQUE (scope, gist, subject)
) STRICT;
CREATE INDEX facts_by_subject ON facts (scope, subject);
CREATE INDEX facts_pinned ON facts (scope) WHERE pinned;
CREATE INDEX facts_by_expiry ON facts (expires) WHERE expires IS NOT NULL;

-- Each occasion on which a fact was stated. Which fact holds when is not stored:
-- it follows from these, whatever order they came in.
CREATE TABLE statements (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    fact      INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    time      INTEGER NOT NULL,
    learned   INTEGER NOT NULL,
    origin    TEXT NOT NULL,
    turn      INTEGER REFERENCES turns ON DELETE CASCADE,
    quote     TEXT NOT NULL,
    withdrawn INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX statements_by_fact ON statements (fact, time, coalesce(turn, 0));
CREATE INDEX statements_by_turn ON statements (turn) WHERE turn IS NOT NULL;

CREATE TRIGGER last_statement_deleted AFTER DELETE ON statements
WHEN NOT EXISTS (SELECT 1 FROM statements WHERE fact = old.fact) BEGIN
    DELETE FROM sources WHERE id = old.fact;
END;

-- Digests of the gists and quotes of forgotten facts, which are not to be extracted again.
CREATE TABLE forgotten (
    scope  INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest BLOB NOT NULL,
    PRIMARY KEY (scope, digest)
) STRICT, WITHOUT ROWID;

-- The position of the first turn that has not been read for facts.
ALTER TABLE sessions ADD COLUMN extracted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_unread ON sessions (source) WHERE extracted < length;

-- Task state and checkpoints go by a session's name, since they may come before
-- its first turn, which fixes its format.
CREATE TABLE tasks (
    scope   INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session TEXT NOT NULL,
    state   TEXT NOT NULL, -- a memory.TaskState
    version INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    PRIMARY KEY (scope, session)
) STRICT;

CREATE TABLE task_checkpoints (
    scope    INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session  TEXT NOT NULL,
    name     TEXT NOT NULL,
    position INTEGER NOT NULL,
    state    TEXT NOT NULL,
    data     TEXT NOT NULL,
    created  INTEGER NOT NULL,
    PRIMARY KEY (scope, session, name)
) STRICT;

CREATE TRIGGER session_takes_task AFTER DELETE ON sessions BEGIN
    DELETE FROM tasks WHERE scope = old.scope AND session = old.name;
    DELETE FROM task_checkpoints WHERE scope = old.scope AND session = old.name;
END;

CREATE TRIGGER task_deleted AFTER DELETE ON tasks BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'deletions';
END;

CREATE TRIGGER task_checkpoint_deleted AFTER DELETE ON task_checkpoints BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'deletions';
END;
