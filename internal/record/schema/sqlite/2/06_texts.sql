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

-- Format 1 kept the turns behind handles in chains. Each handle gets a list. A conversation's
-- summaries all begin at one turn, so a list opens with the one before it, if there is one.
INSERT INTO texts (id, scope, digest, kind, parts, body) SELECT id, scope, 'turn ' || id, 'message', '[]', CAST(message AS BLOB) FROM loose_turns;
CREATE TABLE lists AS SELECT (SELECT max(id) FROM texts) + row_number() OVER (ORDER BY tip, first) AS id, scope, tip, first
FROM (SELECT DISTINCT scope, tip, first + stored AS first FROM handles WHERE tip <> 0) h;
CREATE UNIQUE INDEX lists_by_tip ON lists (tip, first);
WITH RECURSIVE chain (list, scope, first, part, back) AS (
    SELECT id, scope, first, tip, 0 FROM lists
    UNION ALL
    SELECT c.list, c.scope, c.first, coalesce((SELECT id FROM lists WHERE tip = t.previous AND first = c.first), t.previous), c.back + 1
    FROM chain c CROSS JOIN loose_turns t ON t.id = c.part WHERE t.number > c.first AND t.previous <> 0)
INSERT INTO texts (id, scope, digest, kind, parts, body)
SELECT list, scope, 'list ' || list, 'list', json_group_array(part ORDER BY back DESC), x'' FROM chain GROUP BY list, scope;
INSERT INTO text_holds SELECT p.value, count(*) FROM texts t, json_each(t.parts) p GROUP BY p.value;
INSERT INTO released_texts SELECT scope, id FROM texts WHERE kind = 'message' AND NOT EXISTS (SELECT 1 FROM text_holds WHERE text = id);

-- `turns` is the list of those that came with a request, or 0.
ALTER TABLE handles RENAME COLUMN tip TO turns;
UPDATE handles AS h SET turns = (SELECT id FROM lists WHERE tip = h.turns AND first = h.first + h.stored) WHERE turns <> 0;
DROP TABLE lists;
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
