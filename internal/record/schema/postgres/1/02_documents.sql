CREATE TABLE documents (
    source    bigint PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    scope     bigint NOT NULL,
    root      bytea NOT NULL,
    path      bytea NOT NULL,
    name      bytea NOT NULL GENERATED ALWAYS AS (CASE root WHEN '' THEN path ELSE rtrim(root, '/') || '/' || path END) STORED,
    title     bytea NOT NULL,
    metadata  bytea NOT NULL,
    digest    bytea NOT NULL,
    encoding  bytea NOT NULL,
    extractor bytea NOT NULL,
    chunker   bytea NOT NULL,
    chunks    bigint NOT NULL,
    updated   bigint NOT NULL,
    tail      bytea NOT NULL
);
-- A path may be longer than a B-tree's entry. The tenant's lock keeps them distinct.
CREATE INDEX documents_by_path ON documents USING hash (path);
CREATE INDEX documents_by_name ON documents USING hash (name);
CREATE INDEX documents_by_scope ON documents (scope, source);

CREATE TABLE chunks (
    item       bigint PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    start      bigint NOT NULL,
    first_line bigint NOT NULL,
    last_line  bigint NOT NULL,
    trail      bytea NOT NULL,
    unit       bytea NOT NULL,
    first_unit bigint NOT NULL,
    last_unit  bigint NOT NULL,
    first_row  bigint NOT NULL,
    last_row   bigint NOT NULL
);
