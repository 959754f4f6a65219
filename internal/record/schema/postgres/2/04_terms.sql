ALTER TABLE documents ADD COLUMN sent bytea;
CREATE INDEX documents_without_terms ON documents (scope) WHERE sent IS NULL;

CREATE TABLE document_terms (
    scope  bigint NOT NULL,
    term   bytea NOT NULL,
    source bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
    PRIMARY KEY (scope, term, source)
);
CREATE INDEX document_terms_by_source ON document_terms (source);
