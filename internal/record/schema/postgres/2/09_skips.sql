CREATE TABLE skips (
    scope  bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    root   bytea NOT NULL,
    path   bytea NOT NULL,
    name   bytea NOT NULL,
    reason bytea NOT NULL,
    failed boolean NOT NULL
);
CREATE INDEX skips_by_scope ON skips (scope);
