-- The part of `metadata` that the caller sent. It is NULL for a document of format 1,
-- whose metadata was all sent, until that document is given its terms.
ALTER TABLE documents ADD COLUMN sent TEXT;
CREATE INDEX documents_without_terms ON documents (scope) WHERE sent IS NULL;

-- The filter.Terms of each document's metadata.
CREATE TABLE document_terms (
    scope  INTEGER NOT NULL,
    term   TEXT NOT NULL,
    source INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    PRIMARY KEY (scope, term, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX document_terms_by_source ON document_terms (source);
