-- The session that the call continued or is recorded in. It need not exist yet, so it goes by name.
ALTER TABLE receipts ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
-- These two are texts, or NULL.
ALTER TABLE receipts ADD COLUMN question INTEGER;
ALTER TABLE receipts ADD COLUMN prompt INTEGER;
-- 1 if the prompt quotes a history that is in no session.
ALTER TABLE receipts ADD COLUMN resent INTEGER NOT NULL DEFAULT 0;
-- How the sources were searched, and for what. `asked` goes with `question`.
ALTER TABLE receipts ADD COLUMN search BLOB;
ALTER TABLE receipts ADD COLUMN asked BLOB;
CREATE INDEX receipts_by_session ON receipts (tenant, owner, session) WHERE session <> '';
CREATE INDEX receipts_by_question ON receipts (question) WHERE question IS NOT NULL;
CREATE INDEX receipts_by_prompt ON receipts (prompt) WHERE prompt IS NOT NULL;

CREATE TRIGGER receipt_deleted AFTER DELETE ON receipts BEGIN
    INSERT INTO released_texts SELECT scope, id FROM texts WHERE id IN (old.question, old.prompt) ON CONFLICT DO NOTHING;
    UPDATE deletions SET made = made + 1;
END;

CREATE TRIGGER receipt_lost_texts AFTER UPDATE OF question, prompt ON receipts BEGIN
    INSERT INTO released_texts SELECT scope, id FROM texts WHERE id IN (old.question, old.prompt) ON CONFLICT DO NOTHING;
    UPDATE deletions SET made = made + 1;
END;

-- A receipt's omitted pieces. Each goes with its source, and the receipt stays.
CREATE TABLE near_misses (
    receipt  INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE,
    position INTEGER NOT NULL,
    source   INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    body     BLOB NOT NULL, -- a winnow.v1.Piece
    items    BLOB NOT NULL, -- in JSON, a list of ids
    PRIMARY KEY (receipt, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX near_misses_by_source ON near_misses (source);

CREATE TRIGGER session_takes_receipts AFTER DELETE ON sessions BEGIN
    DELETE FROM receipts WHERE (tenant, owner) = (SELECT tenant, name FROM scopes WHERE id = old.scope) AND session = old.name AND session <> '';
END;

CREATE TRIGGER revision_takes_receipts AFTER UPDATE OF revision ON sessions BEGIN
    DELETE FROM receipts WHERE (tenant, owner) = (SELECT tenant, name FROM scopes WHERE id = old.scope) AND session = old.name AND session <> '';
    DELETE FROM near_misses WHERE source = old.source;
END;
