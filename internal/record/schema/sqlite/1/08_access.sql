-- A key is never deleted, so a server that once had one stays closed.
CREATE TABLE api_keys (
    id      TEXT PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE, -- SHA-256 of the secret
    tenant  TEXT NOT NULL,
    role    TEXT NOT NULL,
    name    TEXT NOT NULL,
    created INTEGER NOT NULL,
    revoked INTEGER NOT NULL -- 0 while it holds
) STRICT;

-- It has no foreign key, since it outlives what it tells of.
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    created  INTEGER NOT NULL,
    tenant   TEXT NOT NULL,
    caller   TEXT NOT NULL,
    method   TEXT NOT NULL,
    person   TEXT NOT NULL, -- a user's pseudonym, or ''
    subjects TEXT NOT NULL, -- a JSON list, or '' once erased
    outcome  TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_tenant ON audit (tenant);
CREATE INDEX audit_by_person ON audit (person) WHERE person <> '';
