-- What compaction derives. Each row belongs to a user's scope (the
-- user "" for callers who name none) and, unless `source` is NULL, to a session.

-- The state of a fold after the history whose digest is `prefix`.
CREATE TABLE folds (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope    INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    source   INTEGER REFERENCES sessions ON DELETE CASCADE,
    settings TEXT NOT NULL,
    prefix   TEXT NOT NULL,
    previous INTEGER NOT NULL, -- the fold that it resumed, or 0
    used     INTEGER NOT NULL,
    state    BLOB NOT NULL -- a compact.Checkpoint
) STRICT;
CREATE UNIQUE INDEX folds_by_prefix ON folds (scope, prefix, settings, coalesce(source, 0));
CREATE INDEX folds_by_source ON folds (source) WHERE source IS NOT NULL;
CREATE INDEX folds_by_use ON folds (used);

-- Pruned turns that came with a request and are in no session. Each leads to the
-- one before it, so a history that is sent again and again is stored once. It
-- lasts while a handle or a later turn leads to it.
CREATE TABLE loose_turns (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope    INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    source   INTEGER REFERENCES sessions ON DELETE CASCADE,
    prefix   TEXT NOT NULL, -- the digest of the history that it ends
    number   INTEGER NOT NULL,
    previous INTEGER NOT NULL, -- or 0
    message  TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX loose_turns_by_prefix ON loose_turns (scope, prefix, coalesce(source, 0));
CREATE INDEX loose_turns_by_source ON loose_turns (source) WHERE source IS NOT NULL;
CREATE INDEX loose_turns_by_previous ON loose_turns (previous);

-- A handle stands for `part`, if that is set. Otherwise it stands for the turns
-- numbered from `first`: `stored` of its session's, from `position` on, and then
-- the loose ones up to `tip`.
CREATE TABLE handles (
    scope    INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    source   INTEGER REFERENCES sessions ON DELETE CASCADE,
    name     TEXT NOT NULL,
    format   TEXT NOT NULL,
    first    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    stored   INTEGER NOT NULL,
    tip      INTEGER NOT NULL, -- or 0
    used     INTEGER NOT NULL,
    part     TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX handles_by_name ON handles (scope, name, coalesce(source, 0));
CREATE INDEX handles_by_source ON handles (source) WHERE source IS NOT NULL;
CREATE INDEX handles_by_tip ON handles (tip);
CREATE INDEX handles_by_use ON handles (used) WHERE source IS NULL;

-- What a model wrote for a compact.Job: NULL until it answers, and "" once the
-- built-in summary has taken its place.
CREATE TABLE summaries (
    scope  INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    source INTEGER REFERENCES sessions ON DELETE CASCADE,
    job    TEXT NOT NULL,
    used   INTEGER NOT NULL,
    text   TEXT
) STRICT;
CREATE UNIQUE INDEX summaries_by_job ON summaries (scope, job, coalesce(source, 0));
CREATE INDEX summaries_by_source ON summaries (source) WHERE source IS NOT NULL;
CREATE INDEX summaries_by_use ON summaries (used) WHERE source IS NULL;

CREATE TRIGGER session_revised AFTER UPDATE OF revision ON sessions BEGIN
    DELETE FROM folds WHERE source = old.source;
    DELETE FROM loose_turns WHERE source = old.source;
    DELETE FROM handles WHERE source = old.source;
    DELETE FROM summaries WHERE source = old.source;
    DELETE FROM receipts WHERE id IN (SELECT receipt FROM receipt_sources WHERE source = old.source);
    UPDATE deletions SET made = made + 1;
END;
