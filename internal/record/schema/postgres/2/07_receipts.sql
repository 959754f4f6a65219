ALTER TABLE receipts
    ADD COLUMN session  bytea NOT NULL DEFAULT '',
    ADD COLUMN outcome  bytea NOT NULL DEFAULT '',
    ADD COLUMN question bigint,
    ADD COLUMN prompt   bigint,
    ADD COLUMN resent   bigint NOT NULL DEFAULT 0,
    ADD COLUMN search   bytea,
    ADD COLUMN asked    bytea;
CREATE INDEX receipts_by_session ON receipts (tenant, owner, session) WHERE session <> '';
CREATE INDEX receipts_by_question ON receipts (question) WHERE question IS NOT NULL;
CREATE INDEX receipts_by_prompt ON receipts (prompt) WHERE prompt IS NOT NULL;

CREATE FUNCTION receipt_lost_texts() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO released_texts SELECT scope, id FROM texts WHERE id IN (old.question, old.prompt) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER receipt_lost_texts AFTER DELETE OR UPDATE OF question, prompt ON receipts FOR EACH ROW EXECUTE FUNCTION receipt_lost_texts();

CREATE TABLE near_misses (
    receipt  bigint NOT NULL REFERENCES receipts ON DELETE CASCADE,
    position bigint NOT NULL,
    source   bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    body     bytea NOT NULL,
    items    bytea NOT NULL,
    PRIMARY KEY (receipt, position)
);
CREATE INDEX near_misses_by_source ON near_misses (source);

CREATE FUNCTION session_takes_receipts() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM receipts r USING scopes s
    WHERE s.id = old.scope AND r.tenant = s.tenant AND r.owner = s.name AND r.session = old.name AND r.session <> '';
    DELETE FROM near_misses WHERE source = old.source;
    RETURN NULL;
END $$;
CREATE TRIGGER session_takes_receipts AFTER DELETE OR UPDATE OF revision ON sessions FOR EACH ROW EXECUTE FUNCTION session_takes_receipts();
