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
