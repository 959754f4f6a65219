-- What one call of a model cost. It holds counts and names, never text.
CREATE TABLE calls (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant       TEXT NOT NULL,
    owner        TEXT NOT NULL, -- the user
    run          TEXT NOT NULL,
    conversation TEXT NOT NULL,
    created      INTEGER NOT NULL,
    body         BLOB NOT NULL -- a winnow.v1.Call
) STRICT;
CREATE INDEX calls_by_tenant ON calls (tenant, id);
CREATE INDEX calls_by_run ON calls (tenant, run, id);
CREATE INDEX calls_by_conversation ON calls (tenant, conversation, id);
CREATE INDEX calls_by_age ON calls (created);
