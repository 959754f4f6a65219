-- What is kept of a user's calls, each thing once: see package texts. A text lasts
-- while a handle, a receipt or another text holds it.
CREATE TABLE texts (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    scope  INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest TEXT NOT NULL,
    kind   TEXT NOT NULL, -- a texts.Kind
    series TEXT, -- set if later texts may be patches of this one
    parts  TEXT NOT NULL, -- in JSON, the ids of the texts that it is made of
    body   BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX texts_by_digest ON texts (scope, digest);
CREATE INDEX texts_by_series ON texts (scope, series, id) WHERE series IS NOT NULL;

-- How many texts have this one among their parts. It is apart, since a text may have megabytes.
CREATE TABLE text_holds (
    text   INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    wholes INTEGER NOT NULL
) STRICT;

-- The texts that have lost a holder, until a sweep has seen whether they have another.
CREATE TABLE released_texts (
    scope INTEGER NOT NULL,
    text  INTEGER NOT NULL,
    PRIMARY KEY (scope, text)
) STRICT, WITHOUT ROWID;

-- Format 1 kept the turns behind handles in chains. Each handle gets a list of its own.
INSERT INTO texts (id, scope, digest, kind, parts, body) SELECT id, scope, 'turn ' || id, 'message', '[]', CAST(message AS BLOB) FROM loose_turns;
WITH RECURSIVE chain (scope, tip, first, turn) AS (
    SELECT DISTINCT scope, tip, first + stored, tip FROM handles WHERE tip <> 0
    UNION ALL
    SELECT c.scope, c.tip, c.first, t.previous FROM chain c CROSS JOIN loose_turns t ON t.id = c.turn WHERE t.number > c.first)
INSERT INTO texts (scope, digest, kind, parts, body)
SELECT scope, 'list ' || tip || ' ' || first, 'list', json_group_array(turn ORDER BY turn), x'' FROM chain GROUP BY scope, tip, first;
INSERT INTO text_holds SELECT p.value, count(*) FROM texts t, json_each(t.parts) p GROUP BY p.value;
INSERT INTO released_texts SELECT scope, id FROM texts WHERE kind = 'message';

-- `turns` is the list of those that came with a request, or 0.
ALTER TABLE handles RENAME COLUMN tip TO turns;
UPDATE handles AS h SET turns = (SELECT id FROM texts WHERE scope = h.scope AND digest = 'list ' || h.turns || ' ' || (h.first + h.stored))
WHERE turns <> 0;
DROP INDEX handles_by_tip;
CREATE INDEX handles_by_turns ON handles (turns);

CREATE TRIGGER handle_deleted AFTER DELETE ON handles BEGIN
    INSERT INTO released_texts SELECT scope, id FROM texts WHERE id = old.turns ON CONFLICT DO NOTHING;
END;

DROP TRIGGER session_revised;
DROP TABLE loose_turns;
CREATE TRIGGER session_revised AFTER UPDATE OF revision ON sessions BEGIN
    DELETE FROM folds WHERE source = old.source;
    DELETE FROM handles WHERE source = old.source;
    DELETE FROM summaries WHERE source = old.source;
    DELETE FROM receipts WHERE id IN (SELECT receipt FROM receipt_sources WHERE source = old.source);
    UPDATE deletions SET made = made + 1;
END;

-- The digest of the last turns of the latest history that a fold served.
ALTER TABLE folds ADD COLUMN ending TEXT NOT NULL DEFAULT '';
CREATE INDEX folds_by_ending ON folds (scope, ending);
