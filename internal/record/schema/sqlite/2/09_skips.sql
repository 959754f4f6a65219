-- The files that the last ingest of a root did not store, and why.
CREATE TABLE skips (
    scope  INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    root   TEXT NOT NULL,
    path   TEXT NOT NULL,
    name   TEXT NOT NULL, -- as in `documents`
    reason TEXT NOT NULL,
    failed INTEGER NOT NULL
) STRICT;
CREATE INDEX skips_by_path ON skips (scope, root, path);

CREATE TRIGGER skip_deleted AFTER DELETE ON skips BEGIN
    UPDATE deletions SET made = made + 1;
END;
