-- A receipt holds references, never text. It goes with any source that it names.
CREATE TABLE receipts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant       TEXT NOT NULL,
    owner        TEXT NOT NULL, -- the user
    name         TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    created      INTEGER NOT NULL,
    body         BLOB NOT NULL, -- a winnow.v1.Receipt
    items        BLOB NOT NULL -- in JSON, a list of ids for each of its pieces
) STRICT;
CREATE INDEX receipts_by_tenant ON receipts (tenant, id);
CREATE INDEX receipts_by_user ON receipts (tenant, owner, id);
CREATE INDEX receipts_by_conversation ON receipts (tenant, conversation, id);
CREATE INDEX receipts_by_age ON receipts (created);

CREATE TABLE receipt_sources (
    source  INTEGER NOT NULL REFERENCES sources,
    receipt INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE,
    PRIMARY KEY (source, receipt)
) STRICT, WITHOUT ROWID;
CREATE INDEX receipt_sources_by_receipt ON receipt_sources (receipt);

CREATE TRIGGER source_takes_receipts BEFORE DELETE ON sources BEGIN
    DELETE FROM receipts WHERE id IN (SELECT receipt FROM receipt_sources WHERE source = old.id);
END;
